import gzip
import json
import random
import unicodedata
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from building import prose
from deduplicating import NOTICE, Corpus, source_of
from xxhash import xxh3_64_hexdigest

from gumun.base.errors import GumunError
from gumun.corpus.minhash import minhash
from gumun.corpus.settings import Benchmark, DedupSettings
from gumun.corpus.storage.decisions import read_copies


def texts_left(tmp_path, texts, **settings):
    return Corpus(tmp_path, **settings).build({"a": source_of(tmp_path / "a.jsonl", texts)}).texts


@pytest.mark.parametrize(("common", "rare"), [("최고다", "최고 다"), ("최고 다", "최고다")])
def test_the_commonest_spelling_stays(tmp_path, common, rare):
    assert texts_left(tmp_path, [rare, *[common] * 4]) == [common]
    copies = read_copies(tmp_path / "data/dedup")
    assert ("near_copy", rare, common) in {(c.reason, c.text, c.survivor_text) for c in copies}


def test_one_of_any_mix_of_spellings_stays_and_is_a_commonest(tmp_path):
    rng, texts = random.Random(0), []
    for seed in range(40):
        word = prose(seed, 3).replace(" ", "")
        texts += [f"{word[:cut]} {word[cut:]}" for cut in rng.choices([2, 4, 6], k=1 + seed % 7)]
    counts, left = Counter(texts), texts_left(tmp_path, rng.sample(texts, len(texts)))
    assert len(left) == 40
    for text in left:
        rivals = (n for one, n in counts.items() if one.replace(" ", "") == text.replace(" ", ""))
        assert counts[text] == max(rivals)


def test_every_copy_of_a_notice_goes_wherever_and_however_it_is_spaced(tmp_path):
    bodies = [[prose(2 * n, 12), prose(2 * n + 1, 12)] for n in range(30)]
    notices = [NOTICE, NOTICE.replace(" ", "", 2)]
    texts = ["\n".join([*b[: n % 3], notices[n % 2], *b[n % 3 :]]) for n, b in enumerate(bodies)]
    sources = {name: source_of(tmp_path / name, texts[n::5]) for n, name in enumerate("abcde")}
    built = Corpus(tmp_path, repeated_lines=10).build(sources)
    assert built.texts == sorted(map("\n".join, bodies))
    assert built.counts["repeated_lines"] == 30
    assert Corpus(tmp_path, repeated_lines=0).build(sources).texts == sorted(texts)
    spared = Corpus(tmp_path, repeated_lines=10, repeated_lines_by_source={"a": 0, "b": 31})
    assert spared.build(sources).counts["repeated_lines"] == 18
    with pytest.raises(GumunError, match="names no source by z"):
        Corpus(tmp_path, repeated_lines_by_source={"z": 5}).build(sources)


def test_the_copies_of_a_page_do_not_make_its_lines_repeated(tmp_path):
    lines = [prose(n, 12) for n in range(10)]
    texts = ["\n".join([*lines, "끝" * (n + 1)]) for n in range(12)]
    texts += [f"{prose(50)}\n" + "\n".join([NOTICE] * 2) for _ in range(12)]
    built = Corpus(tmp_path, repeated_lines=2).build({"a": source_of(tmp_path / "a", texts)})
    assert (built.counts["documents"], built.counts["repeated_lines"]) == (2, 0)


def test_clauses_and_short_sentences_stay_and_a_menu_goes(tmp_path):
    clauses = (
        "제1장 총칙\n① 필요한 사항은 대통령령으로 정한다.\n부칙\n이 법은 공포한 날부터 시행한다."
    )
    honest = [f"{prose(n)}\n{clauses}" for n in range(4)]
    honest += [f"맛있어요\n배송 빨라요\n또 살게요\n{prose(n, 5)}" for n in range(10, 14)]
    honest += [f"{prose(n)}\n개요\n{prose(-n - 100)}" for n in range(20, 24)] + [NOTICE]
    pages = [prose(n) for n in range(30, 34)]
    texts = honest + [f"정치\n경제\n날씨\n{page}\n{NOTICE}" for page in pages]
    assert texts_left(tmp_path, texts, repeated_lines=3) == sorted(honest + pages)


def test_set_phrases_dialogue_and_code_stay_and_a_cut_keeps_the_paragraphs(tmp_path):
    shared = (
        "【원고, 피상고인 겸 상고인】\n\n{}\n국가공무원법 제78조 제1항 제1호\n{}\n\n"
        "“그 일은 저도 정말이지 잘 모르겠는데요, 선생님.”\n"
        "```js\n  // 실제 구현에서는 여기서 서버에 연결하고 결과를 기다립니다\n\t}}\n```\n\n"
        "그러므로 상고를 모두 기각하기로 하여 주문과 같이 판결한다."
    )
    honest = [shared.format(prose(n), prose(-n - 1)) for n in range(10, 14)]
    pages = [f"{prose(n)}\n  {prose(n + 9)}\n\n{prose(n + 20)}" for n in range(30, 34)]
    texts = [f"정치\n\n경제\n\n날씨\n\n{page}" for page in pages]
    texts = [f"\n\n{NOTICE}\n\n".join(text.rsplit("\n\n", 1)) for text in texts]
    assert texts_left(tmp_path, honest + texts, repeated_lines=3) == sorted(honest + pages)


def test_an_unknown_signature_goes_from_the_end_of_many_posts(tmp_path):
    posts = [prose(n, 12) for n in range(20)]
    signed = [post + " \n"[n % 2] + "- 가상톡" for n, post in enumerate(posts)]
    honest = [f"{prose(n, 12)} - 어느 평론가" for n in range(20, 24)]
    honest += [f"{prose(n, 12)}\n감독 - 가상톡" for n in range(24, 26)]
    assert texts_left(tmp_path, signed + honest, repeated_lines=2) == sorted(posts + honest)


def test_no_document_is_emptied_and_the_cuts_leave_no_copies(tmp_path):
    first, second = prose(1, 10), prose(2, 10)
    texts = [f"{prose(n, 20)}\n{line}" for n in range(10, 14) for line in (first, second)]
    left = texts_left(tmp_path, [*texts, f"{first}\n{second}", prose(10, 20)], repeated_lines=3)
    assert left == sorted([f"{first}\n{second}", *(prose(n, 20) for n in range(10, 14))])


ITEMS = [prose(1, 30), "이 영화는 정말 오래도록 기억에 남을 것 같다", "두 번 봐도 좋다", "좋아요"]


def write_benchmark(path):
    rows = [{"id": f"test-{n}", "question": {"parts": [item]}} for n, item in enumerate(ITEMS)]
    if path.suffix == ".parquet":
        return pq.write_table(pa.Table.from_pylist(rows), path)
    text = {
        "b.json": json.dumps({"data": rows}, indent=1),
        "b.jsonl": "\n".join(map(json.dumps, rows)),
        "b.csv": "\ufefflabel,premise\r\n" + "".join(f'1,"{item}"\r\n' for item in ITEMS),
        "b.tsv.gz": "".join(f"{item}\t1\n" for item in ITEMS),
        "b.conllu": "".join(f"# text = {item}\n1\t말\n\n" for item in ITEMS),
        "b.txt": unicodedata.normalize("NFD", "\n".join(ITEMS)),
    }[path.name].encode()
    return path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)


@pytest.mark.parametrize("kind", ["json", "jsonl", "csv", "tsv.gz", "conllu", "txt", "parquet"])
def test_documents_that_overlap_a_benchmark_go_however_they_are_spaced(tmp_path, kind):
    write_benchmark(path := tmp_path / f"b.{kind}")
    (other := tmp_path / "other.txt").write_bytes(ITEMS[1].encode("cp949"))
    run = ITEMS[0].replace(" ", "").replace(".", "")
    leaks = [
        f"{prose(2)} 뭐 {run[9:20]},\n{run[20:39]} 뭐",
        f"{prose(3)} {ITEMS[1]}!",
        "두번봐도 좋다~",
    ]
    clean = [f"{prose(4)} 뭐 {run[9:38]} 뭐", f"역시 {ITEMS[2]}", "좋아요", prose(5)]
    built = Corpus(tmp_path, benchmarks=(str(path), Benchmark(str(other), "cp949")))
    built.build({"a": source_of(tmp_path / "a.jsonl", leaks + clean)})
    assert built.texts == sorted(clean)
    assert built.counts["contaminated"] == 3
    assert built.counts["benchmarks"] == {str(path): 3, str(other): 1}
    assert built.settings.own_files() == [str(path), str(other)]


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "does not exist"), (b"[]", "holds no text"), (ITEMS[1].encode("cp949"), "not utf-8")],
)
def test_a_benchmark_that_cannot_be_read_is_refused(tmp_path, content, message):
    if content:
        (tmp_path / "b.json").write_bytes(content)
    with pytest.raises(GumunError, match=message):
        texts_left(tmp_path, [prose(0)], benchmarks=(str(tmp_path / "b.json"),))


def test_a_line_cannot_repeat_in_one_document():
    with pytest.raises(GumunError, match="2 or more"):
        DedupSettings(repeated_lines=1)


def test_signatures_are_those_that_blocklists_hold_whatever_their_batch():
    texts = ["", "가", "최고 다\n정말", *(prose(n, 10 * n) for n in range(1, 9)), prose(0, 30_000)]
    signatures = minhash(texts)
    assert xxh3_64_hexdigest(signatures.tobytes()) == "3752c0227439c8e2"
    assert all((minhash([text])[0] == signatures[row]).all() for row, text in enumerate(texts))
