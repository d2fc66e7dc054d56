import json
from contextlib import ExitStack

import pytest
from building import Builder, prose, write_jsonl

from gumun.base.errors import GumunError
from gumun.base.files import read_lines
from gumun.base.outputs import open_text_output, require_apart
from gumun.corpus.audit.diff import compare
from gumun.corpus.settings import Source
from gumun.corpus.storage.shards import read_manifest


@pytest.mark.parametrize("suffix", ["", ".gz", ".GZ", ".bz2", ".xz", ".zst"])
def test_an_output_is_compressed_as_its_name_says(tmp_path, suffix):
    with open_text_output(path := tmp_path / f"out.conllu{suffix}") as stream:
        stream.write("가\n나\n")
    assert list(read_lines(path)) == ["가", "나"]
    assert (path.read_bytes() == "가\n나\n".encode()) == (not suffix)


def test_a_failed_output_leaves_the_file_as_it_was_and_a_link_stays_a_link(tmp_path):
    (path := tmp_path / "out").write_text("old")
    (link := tmp_path / "link").symlink_to(path)
    with pytest.raises(KeyError), open_text_output(link) as stream:
        stream.write("half")
        raise KeyError
    assert (path.read_text(), len(list(tmp_path.iterdir()))) == ("old", 2)
    with open_text_output(link) as stream:
        stream.write("new")
    assert (path.read_text(), link.is_symlink()) == ("new", True)


@pytest.mark.parametrize("first_to_end", [0, 1])
def test_two_outputs_to_one_name_are_each_whole(tmp_path, first_to_end):
    path, texts, runs = tmp_path / "out", ["가" * 90_000, "나" * 50_000], [ExitStack(), ExitStack()]
    (tmp_path / "out.partial").write_text("what a killed run left " * 90_000)
    for run, text in zip(runs, texts, strict=True):
        run.enter_context(open_text_output(path)).write(text)
    with pytest.raises(KeyError), open_text_output(path):
        raise KeyError
    for which in (first_to_end, 1 - first_to_end):
        runs[which].close()
        assert path.read_text("utf-8") == texts[which]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["in/a", "in/new", "soft", "hard", "out.zip", "missing/out"])
def test_an_output_that_would_do_harm_is_refused(tmp_path, name):
    path = write_jsonl(tmp_path / "in/a", ["가"])
    (tmp_path / "soft").symlink_to(path)
    (tmp_path / "hard").hardlink_to(path)
    with pytest.raises(GumunError):
        require_apart(tmp_path / name, [path, path.parent])
        with open_text_output(tmp_path / name):
            pass
    assert json.loads(path.read_text("utf-8"))["text"] == "가"


def test_a_diff_goes_by_text_and_pairs_changed_documents_by_id_or_url(tmp_path):
    def build(name, files):
        for file, rows in files.items():
            lines = (json.dumps({"id": i, "url": url, "text": prose(n)}) for i, url, n in rows)
            (tmp_path / name).mkdir(exist_ok=True)
            (tmp_path / name / file).write_text("\n".join(lines))
        source = Source(str(tmp_path / name), shard_bytes=1000)
        return read_manifest(Builder(tmp_path / f"{name}-work").build({"a": source}).dedup)

    same = [(n, "", n) for n in range(10, 30)]
    old = {"may.jsonl": [*same, (1, "a.org/1", 1), (2, "", 2)], "b.jsonl": [(3, "", 3)]}
    new = {"june.jsonl": [*same, (7, "a.org/1", 4), (2, "", 5)], "b.jsonl": [(3, "", 6)]}
    before, after = build("old", old), build("new", new)
    assert sorted(difference[:2] for difference in compare(before, after)) == [
        ("added", "a/june.jsonl#2"),
        ("changed", "a/b.jsonl#3"),
        ("changed", "a/june.jsonl#7"),
        ("removed", "a/may.jsonl#2"),
    ]
    assert compare(after, after) == []
