import json

import pytest

from gumun.base.errors import GumunError
from gumun.flows.config import layout
from gumun.flows.dvc.lockfile import editing_records
from gumun.flows.versions.corpus.ledger import CorpusLedger, Version, kept_objects
from gumun.flows.versions.corpus.snapshot import CorpusSnapshot
from gumun.flows.versions.corpus.stats import Figures, Size, reject_jumps


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_records(new):
    with editing_records() as records:
        records |= new


def figures(read, junk, blocked=0):
    return {"a": Figures({"documents_read": read, "dropped": {"spam": junk}}, {"blocked": blocked})}


@pytest.mark.parametrize(
    ("after", "warning"),
    [
        (figures(10_000, 2_100), "from 10% to 21%, mostly as spam"),
        (figures(10_200, 1_190), "from 10% to 95% of the 200 documents that it gained"),
        (figures(12_000, 1_300), None),
        (figures(10_005, 1_005), None),
        (figures(10_000, 1_000, blocked=5_000), None),
    ],
)
def test_a_jump_in_rejects_is_told_of_the_whole_source_or_of_its_new_part(after, warning):
    warnings = list(reject_jumps(figures(10_000, 1_000), after))
    assert [warning in line for line in warnings] == ([True] if warning else [])


def test_lines_repeated_within_a_document_and_across_documents_are_counted_apart():
    both = Figures({"cut_bytes": {"repeated_line": 5}}, {"repeated_line_bytes": 7})
    assert both.cut_bytes == {"repeated_line": 5, "repeated_across_documents": 7}


def test_each_source_may_shrink_so_far_and_a_removed_one_only_the_whole():
    sizes = {"large": Size(1000, 100_000), "small": Size(252, 9_000)}

    def shrunk(**after):
        lines = CorpusSnapshot(sizes, sizes, {}).shrinkage(after, after, 0.2)
        return [line.partition(" would")[0] for line in lines]

    assert shrunk(large=sizes["large"], small=Size(1, 35)) == ["source small"]
    assert shrunk(large=sizes["large"]) == []
    assert shrunk(small=sizes["small"]) == ["the corpus"]


def test_the_baseline_that_the_first_release_left_still_holds():
    layout.STATE.mkdir()
    (layout.STATE / "refresh.json").write_text(json.dumps({"format": 1, "bytes": 1000}))
    [refusal] = CorpusSnapshot.take(None).shrinkage({"a": Size(1, 500)}, ["a"], 0.2)
    assert refusal.startswith("the corpus would shrink by 50%")


def test_gc_keeps_the_current_version_and_the_latest_and_counts_an_unnamed_build():
    ledger = CorpusLedger(current="corpus-1")
    for n in "123":
        facts = {"date": "", "parent": None, "content": n, "files": {}, "sources": {}}
        ledger.versions.append(Version(name=f"corpus-{n}", objects={"data/dedup": n}, **facts))
    ledger.write()
    assert CorpusLedger.read() == ledger
    write_records({"dedup": {"outs": [{"path": "data/dedup", "md5": "1"}]}})
    assert [kept_objects(keep) for keep in (1, 2, 9)] == [{"1"}, {"1", "3"}, {"1", "2", "3"}]
    write_records({"dedup": {"outs": [{"path": "data/dedup", "md5": "purged"}]}})
    assert [kept_objects(keep) for keep in (1, 2)] == [{"purged"}, {"purged", "1"}]


@pytest.mark.parametrize(("text", "fault"), [("<<<<<<<", "damaged"), ('{"format": 2}', "later")])
def test_a_ledger_that_cannot_be_read_says_why(text, fault):
    layout.CORPUS_LEDGER.write_text(text)
    with pytest.raises(GumunError, match=fault):
        CorpusLedger.read()
