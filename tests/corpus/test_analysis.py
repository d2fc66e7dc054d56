from building import IN_PROCESS, Builder, contents, prose, write_jsonl

from gumun.base.dictionary import UserDictionary
from gumun.base.digests import digest
from gumun.base.revisions import revision_digest
from gumun.corpus.analysis import analyze_corpus, analyze_documents
from gumun.corpus.executors import open_executor
from gumun.corpus.settings import Source
from gumun.corpus.storage.cache import Cache
from gumun.corpus.storage.shards import read_manifest


def test_blank_lines_and_indentation_change_no_sentence():
    laid_out = "비가 왔다.\n\n  우산을 폈다.\n```\n\tif 비:  멈춘다 \n\t\n```"
    plain = "비가 왔다.\n우산을 폈다.\n```\nif 비: 멈춘다\n```"
    assert analyze_documents([laid_out]) == analyze_documents([plain])


def test_the_cache_is_keyed_on_the_dictionary_unless_that_is_empty(tmp_path):
    file = write_jsonl(tmp_path / "posts.jsonl", [f"쿠팡이츠로 시켰다. {prose(1)}"])
    built = Builder(tmp_path).build({"posts": Source(location=str(file))}, analyze=True)
    plain = contents(built.analyzed)
    [shard] = read_manifest(built.dedup)
    assert Cache(built.cache / "analyze").get(digest(shard.digest, revision_digest("analyze")))

    def first_morpheme(*words):
        with open_executor(IN_PROCESS) as pool:
            places = {"cache": built.cache, "pool": pool}
            analyze_corpus(
                built.dedup, built.analyzed, **places, dictionary=UserDictionary.of(words)
            )
        [[[sentence, *_]]] = read_manifest(built.analyzed)[0].read("morphemes")
        return sentence.split()[0]

    assert first_morpheme("쿠팡이츠") == "쿠팡이츠/NNP"
    assert first_morpheme("쿠팡이츠/NNG") == "쿠팡이츠/NNG"
    assert not first_morpheme().startswith("쿠팡이츠/")
    assert contents(built.analyzed) == plain
