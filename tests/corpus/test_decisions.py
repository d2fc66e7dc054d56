import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from building import IN_PROCESS, contents, prose
from deduplicating import NOTICE, Corpus, source_of
from typer.testing import CliRunner

from gumun.base.errors import GumunError
from gumun.commands.corpus import corpus as commands
from gumun.commands.source import app as source_commands
from gumun.corpus.analysis import analyze_corpus
from gumun.corpus.audit.explain import find_fates
from gumun.corpus.audit.search import find_by_text
from gumun.corpus.cleaning.preview import preview_source
from gumun.corpus.dedup.build import deduplicate
from gumun.corpus.executors import open_executor
from gumun.corpus.held_out import write_held_out
from gumun.corpus.settings import DedupSettings, Source
from gumun.corpus.storage.decisions import (
    decision_files,
    read_copies,
    read_cuts,
    read_decisions,
    read_rejects,
    rows_of,
)
from gumun.corpus.storage.shards import read_manifest
from gumun.corpus.takedown.purge_decisions import forget_documents
from gumun.flows.config import layout

PHONE, HELD_OUT = "010-2345-6789", "비가 많이 와서 강물이 크게 불었다."
FOREIGN = f"Call {PHONE}. " + " ".join(f"word{n}" for n in range(400)) + f" {prose(7, 12)}"
ROWS = {
    "kept": f"{prose(1)}\n문의는 {PHONE}로 하세요.\n무단 전재 및 재배포 금지\n{HELD_OUT}",
    "long": prose(2, 100),
    "near": prose(2, 99),
    "foreign": FOREIGN,
    "hidden": "Call 010-<b>2345</b>-&#54;789 now",
    "treebank": HELD_OUT,
    "leak": prose(3),
    "blocked": prose(4),
} | {f"post{n}": f"{prose(10 + n)}\n{NOTICE}" for n in range(3)}


def build(root):
    rows = [{"id": k, "text": v, "url": f"https://example.org/{k}"} for k, v in ROWS.items()]
    (root / "test.txt").write_text(prose(3, 20), "utf-8")
    corpus = Corpus(root, repeated_lines=3, benchmarks=(str(root / "test.txt"),))
    corpus.held_out = root / "held-out.npy"
    write_held_out([HELD_OUT], corpus.held_out)
    corpus.blocklist.parent.mkdir()
    corpus.blocklist.write_text('{"id": "a/a.jsonl#blocked"}\n')
    return corpus.build({"a": source_of(root / "a.jsonl", rows, shard_bytes=2000)})


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(tmp_path_factory.mktemp("decisions"))


@pytest.fixture
def explain(built, monkeypatch):
    monkeypatch.chdir(built.root)
    monkeypatch.setattr(layout, "BLOCKLIST", built.blocklist)
    monkeypatch.setattr(layout, "CACHE", built.cache)
    return lambda *words: CliRunner().invoke(commands, ["explain", *words], catch_exceptions=False)


def all_text(folder):
    return "".join(
        str(pq.read_table(pa.BufferReader(data)).to_pylist())
        if data.startswith(b"PAR1")
        else data.decode(errors="ignore")
        for data in contents(folder).values()
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("kept", ["kept", "cut by held_out: 비가", "masked as phone:", ": 무단 전재"]),
        ("near", ["dropped by dedup as near_copy of a/a.jsonl#long"]),
        ("foreign", ["dropped by clean as not_korean", "text: Call [전화번호]."]),
        ("treebank", ["dropped by dedup as held_out"]),
        ("leak", ["dropped by dedup as contaminated", "test.txt"]),
        ("post1", ["kept", f"cut by repeated_across_documents: {NOTICE}"]),
    ],
)
def test_explain_tells_every_fate_by_id_and_by_url(explain, name, expected):
    said = explain("--id", name).stdout
    assert said.startswith(f"a/a.jsonl#{name}: {expected[0]}")
    assert all(words in said for words in expected)
    assert explain(f"HTTP://www.example.org/{name}/").stdout == said
    assert explain(f"a/a.jsonl#{name}").stdout == said


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (prose(1)[10:40].replace(" ", ""), ["kept"]),
        (ROWS["kept"], ["kept"]),
        (f"문의는 {PHONE}로", ["kept"]),
        ("“무단 전재 및\n재배포 금지”", ["kept"]),
        (prose(7, 10), ["foreign"]),
        (prose(2, 99), ["near", "long"]),
        (NOTICE, ["post0", "post1", "post2"]),
    ],
)
def test_explain_finds_a_piece_of_kept_cut_or_dropped_text(explain, text, names):
    rows = map(json.loads, explain("--json", "--text", text).stdout.splitlines())
    assert [row["id"].partition("#")[2] for row in rows] == names


@pytest.mark.parametrize("query", ["blocked", "a/a.jsonl#blocked", "www.example.org/blocked/"])
def test_explain_names_the_request_for_what_was_never_stored(explain, built, query):
    assert explain(query).stdout == f"{query}: blocked by request 1, and in no cleaned source\n"
    assert prose(4, 3) not in all_text(built.root / "data")


def test_explain_shows_each_score_beside_the_source_s_threshold(explain, monkeypatch, tmp_path):
    params = "format: 1\nsources: {a: {location: a, cleaning: {min_order_score: -1, skip: [list]}}}"
    (tmp_path / "params.yaml").write_text(params)
    monkeypatch.setattr(layout, "PARAMS", tmp_path / "params.yaml")
    dropped, kept = (json.loads(explain("--json", name).stdout) for name in ("foreign", "long"))
    assert dropped["scores"]["hangul_share"] < dropped["thresholds"]["hangul_share"] == 0.1
    assert kept["scores"]["characters"] == len(ROWS["long"]) and not kept["metadata"]
    assert (kept["thresholds"]["order_score"], kept["thresholds"]["inflected_share"]) == (-1, None)
    assert "hangul_share 1.0 (min 0.1)" in explain("long").stdout


def test_a_trial_shows_what_each_rule_would_do_and_nothing_blocked_or_restricted(
    built, monkeypatch, tmp_path
):
    def trial(*words):
        return CliRunner().invoke(source_commands, ["try", *words], catch_exceptions=False).stdout

    monkeypatch.chdir(tmp_path)
    said = trial(location := str(built.root / "a.jsonl"))
    assert "11 documents, from all 11" in said and "drop not_korean: 1 document " in said
    assert "cut copyright: 1 document" in said and "\n    무단 전재 및 재배포 금지" in said
    assert "mask phone: 3 documents" in said and PHONE not in said and "word7" in said
    assert len({trial(location, "--documents", "2", "--seed", str(n)) for n in range(4)}) > 1
    assert not contents(tmp_path)

    settings = f"location: {location}, cleaning: {{skip: [copyright]}}"
    (tmp_path / "params.yaml").write_text(f"format: 1\nsources: {{a: {{{settings}}}}}")
    (tmp_path / "blocklist.jsonl").write_text('{"id": "a/a.jsonl#foreign"}\n')
    said = trial("a")
    assert "drop blocked: 1 document" in said and "word7" not in said and "copyright" not in said
    (tmp_path / "params.yaml").write_text(
        f"format: 1\nsources: {{a: {{{settings}, restricted: true}}}}"
    )
    assert all("mask phone" in said and "문의" not in said for said in map(trial, ["a", location]))


def test_explain_says_when_nothing_matches(explain):
    with pytest.raises(GumunError, match="no document that was read matches '전혀"):
        explain("전혀 없는 (문장.*")


def test_explain_names_the_request_for_what_was_purged(explain, monkeypatch, tmp_path):
    (tmp_path / "blocklist.jsonl").write_text('{"id": "a/b#gone"}\n{"url": "example.org/gone"}\n')
    monkeypatch.setattr(layout, "BLOCKLIST", tmp_path / "blocklist.jsonl")
    assert "blocked by request 1," in explain("--id", "gone").stdout
    assert json.loads(explain("--json", "https://example.org/gone").stdout)["request"] == 2


def test_equal_records_with_no_id_are_one_document_and_one_sample(tmp_path):
    (tmp_path / "a.txt").write_text("재밌음\n\n" * 5, "utf-8")
    source = Source(str(tmp_path / "a.txt"), document_break="blank_line")
    built = Corpus(tmp_path).build({"a": source})
    (fate,) = find_fates(find_by_text("재밌음", built.clean), built.clean, built.dedup)
    assert (fate.verdict, fate.namesakes_dropped, len(read_copies(built.dedup))) == ("kept", 4, 1)


@pytest.mark.slow
def test_records_show_what_was_read_and_no_personal_data(built):
    assert not any(re.search("2345[-<]", all_text(folder)) for folder in (built.clean, built.dedup))
    assert any(
        reject.text.startswith("Call [전화번호].") for reject in read_rejects(built.clean / "a")
    )
    assert "mask.phone" in {cut.reason for cut in read_cuts(built.clean / "a")}
    counts = built.cleaned["a"]
    assert counts["bytes_read"] == len("".join(ROWS.values()).encode())
    assert sum(counts["cut_bytes"].values()) >= len("무단 전재 및 재배포 금지".encode())


def test_forgotten_documents_leave_every_record_and_do_not_come_back(tmp_path):
    built = build(tmp_path)
    ids = {f"a/a.jsonl#{name}" for name in ("foreign", "kept", "long")}
    forget_documents(ids, [built.clean / "a", built.dedup], built.cache)
    for _ in range(2):
        assert not any(trace in all_text(tmp_path / "data") for trace in ("word7", "무단 전재"))
        assert "#hidden" in all_text(built.clean)
        built.build({"a": Source(str(tmp_path / "a.jsonl"), shard_bytes=2000)})


def test_a_record_from_before_the_scores_is_read(built, tmp_path):
    path = decision_files(built.clean / "a")[0]
    pq.write_table(pq.read_table(path).drop_columns("scores"), tmp_path / "old.pq")
    old, new = (rows_of(read_decisions(file)) for file in (tmp_path / "old.pq", path))
    assert old == [decision._replace(scores="") for decision in new] != []


def test_shards_from_before_the_record_are_deduplicated_analysed_and_explained(tmp_path):
    built, folder = Corpus(tmp_path), tmp_path / "data/clean/a"
    folder.mkdir(parents=True)
    texts, ids = [prose(0), prose(0, 39)], ["a/f#0", "a/f#1"]
    table = pa.table({"id": ids, "source": ["a", "a"], "url": ["", ""], "text": texts})
    pq.write_table(table, folder / "a-0.parquet")
    shard = {"path": "a-0.parquet", "source": "a", "documents": 2, "text_bytes": 800, "digest": "0"}
    (folder / "_manifest.json").write_text(json.dumps({"format": 1, "shards": [shard]}))
    reject = {"format": 1, "reason": "not_korean", "id": "a/f#2", "url": "", "text": "Hello there"}
    (folder / "_rejects.jsonl").write_text(json.dumps(reject) + "\n")
    with open_executor(IN_PROCESS) as pool:
        places = {"cache": built.cache, "pool": pool}
        settings = DedupSettings(repeated_lines=10)
        deduplicate(
            [folder], built.dedup, settings, held_out=None, blocklist=built.blocklist, **places
        )
        assert analyze_corpus(built.dedup, built.analyzed, **places)["documents"] == 1
    found = [*ids, *find_by_text("hello, there", built.clean)]
    fates = find_fates(found, built.clean, built.dedup)
    assert [fate.rule for fate in fates] == [None, "near_copy", "not_korean"]


STEP = """from dataclasses import dataclass

@dataclass
class Ending:
    text: "str" = " 문의 010-2345-6789"

def tidy(document):
    if document.metadata["kind"] == "ad":
        return document.drop("advert")
    document.metadata["kind"] = document.metadata["kind"] and document.url
    return document.text.replace("광고\\n", "") + Ending().text
"""


def test_a_step_rewrites_and_drops_and_editing_it_redoes_only_its_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "steps.py").write_text(STEP, "utf-8")
    rows = [
        {"text": f"광고\n{prose(0)}", "kind": "x", "url": "u"},
        {"text": prose(1), "kind": "ad"},
    ]
    sources = {
        "a": source_of(tmp_path / "a", [*rows, prose(2)], step="steps.py:tidy", metadata=("kind",)),
        "b": source_of(tmp_path / "b", [prose(3)]),
    }
    built = Corpus(tmp_path).build(sources)
    ours, plain = read_manifest(built.dedup)
    assert ours.read("text", "kind") == [
        [f"{prose(n)} 문의 [전화번호]" for n in (0, 2)],
        ["u", None],
    ]
    assert plain.table().column_names[:5] == ["id", "source", "url", "text", "quality_characters"]
    assert built.cleaned["a"]["dropped"] == {"advert": 1}
    assert ("step", "광고") in {(cut.reason, cut.text) for cut in read_cuts(built.clean / "a")}
    assert [one.dropped for one in preview_source(sources["a"])] == [None, "advert", None]

    before = set(built.cache.glob("clean/*/*.data"))
    (tmp_path / "steps.py").write_text(STEP.replace("advert", "paid"), "utf-8")
    assert built.build(sources).cleaned["a"]["dropped"] == {"paid": 1}
    assert len(set(built.cache.glob("clean/*/*.data")) - before) == 1


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def f(d):\n    return int(d.text)", r"s\.py, line 2, failed on a/a#0: ValueError"),
        ("import sys\ndef f(d):\n    sys.exit(0)", "line 3, failed on a/a#0: SystemExit"),
        ("\ndef f(d:\n", r"s\.py, line 2, failed to load: SyntaxError"),
        ("def g(d): ...", "has no function f"),
        ("def f(d): ...", "a/a#0, returned NoneType"),
        ("def f(d): return d.drop(d.text)", "no short name"),
        ("def f(d): d.metadata['x'] = 1; return d", "added or removed metadata"),
    ],
)
def test_a_faulty_step_is_named_in_one_line(tmp_path, code, message):
    (tmp_path / "s.py").write_text(code)
    source = source_of(tmp_path / "a", [f"{PHONE}\n{prose(0)}"], step=f"{tmp_path}/s.py:f")
    with pytest.raises(GumunError, match=message) as caught:
        Corpus(tmp_path).build({"a": source})
    assert "\n" not in str(caught.value)
    assert PHONE not in str(caught.value)
