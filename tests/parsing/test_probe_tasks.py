import gzip
import json
import unicodedata

import pytest
from building import ROOT, refused

from gumun.base.errors import GumunError
from gumun.parsing.probe.settings import ProbeSettings, TaskSettings
from gumun.parsing.probe.tasks import Task
from gumun.parsing.probe.user_task import import_task

ROWS = [(f"영화 {n}편, 정말 {'좋다' if n % 2 else '싫다'}", n % 2) for n in range(40)]


def table(header="text\tlabel", row="{0}\t{1}", rows=ROWS):
    return "\n".join([header, *(row.format(*cells, n) for n, cells in enumerate(rows, 1))]) + "\n"


@pytest.fixture
def read(tmp_path):
    def read(name, data, **settings):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        read.counts = import_task(
            TaskSettings(train=str(tmp_path / name), **settings), tmp_path / "task.json"
        )
        return Task.read(tmp_path / "task.json").items

    return read


SAVED = {
    "a.tsv.gz": gzip.compress(table(rows=ROWS[::-1]).encode()),
    "nsmc.txt": table("id\tdocument\tlabel", "{2}\t{0}\t{1}"),
    "six-columns.tsv": table("id\ttext\tlabel\ta\tb\tc", "{2}\t{0}\t{1}\t0\tNP\tx"),
    "excel.csv": table("후기\n\n Label ,Text", '0{1},"{0}"').replace("\n", "\r\n").encode("utf-16"),
    "pandas.csv": table(",text,label", '{2},"{0}",{1}.0'),
    "mac.csv": unicodedata.normalize("NFD", table("문장;라벨", "{0} ;{1}")),
    "a.jsonl": "".join(json.dumps({"label": label, "text": text}) + "\n" for text, label in ROWS),
    "a.json": json.dumps([{"text": text, "class": str(n)} for text, n in ROWS], indent=1),
}


@pytest.mark.parametrize("name", SAVED)
def test_labelled_texts_are_read_as_users_save_them(read, name):
    items = read(name, SAVED[name])
    assert sorted((item.text, int(*item.labels)) for item in items) == sorted(ROWS)
    assert items == read("clean.tsv", table())


def test_a_label_is_one_however_it_is_typed(read):
    typed = ["good", "Good.", "\uff47ood ", "-1", "-01.0", "1.5"]
    rows = [(text, typed[n % 6]) for n, (text, _) in enumerate(ROWS)]
    assert {item.labels[0] for item in read("a.tsv", table(rows=rows))} == {"good", "-1", "1.5"}


def test_fields_and_an_encoding_can_be_named(read):
    data = table("평\t별점\tlabel", "{0}\t{1}\tx").encode("cp949")
    items = read("a.tsv", data, text_field="평", label_field="별점", encoding="cp949")
    assert items == read("clean.tsv", table())


def test_no_text_changes_sides_or_is_on_both(read, tmp_path):
    some = read("a.tsv", table(rows=ROWS[:30]))
    assert all(item in read("a.tsv", table()) for item in some)
    (tmp_path / "test.tsv").write_text(table(rows=ROWS[:5]).replace(" ", ""), "utf-8")
    rows = [*ROWS, ("", 1), ("글", "")]
    read("a.tsv", table(rows=rows), test=str(tmp_path / "test.tsv"), most_items=30)
    left_out = {"no_text": 1, "no_label": 1, "also_in_test": 5, "over_most_items": 5}
    assert read.counts == {"train": 30, "test": 5, **left_out}


def test_a_treebank_is_a_task(trees, tmp_path):
    import_task(TaskSettings(train=str(ROOT / "sample/treebank")), tmp_path / "task.json")
    found = [tuple(map(tuple, item[:3])) for item in Task.read(tmp_path / "task.json").items]
    assert sorted(found) == sorted((tree.forms, tree.labels, tree.heads) for tree in trees)


REFUSED = {
    "stars.tsv": (table("text\tstars"), "set label_field to one of its fields .*'stars', 'text'"),
    "two.tsv": (table("text\ttopic\tsentiment", "{0}\t{1}\t{1}"), "'sentiment', 'topic'"),
    "headless.tsv": (table(""), "header"),
    "plain.txt": (table("", "{0}"), "header"),
    "unquoted.csv": (table("text,label", "{0},{1}"), "line 2 has 3 cells"),
    "one.tsv": (table(row="{0}\t1"), "only one label.*'1'"),
    "scores.tsv": (table(row="{0}\t0.{2}1"), "100% of the labels to test on"),
    "lists.jsonl": ('{"text": "가", "labels": [1, 2]}', "several labels"),
    "cp949.tsv": (table().encode("cp949"), "encoding: cp949"),
    "empty.tsv": ("", "no row"),
    "bad.conllu": ("1\t가\n", "no tree"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_is_no_task_is_refused(read, name):
    data, fault = REFUSED[name]
    with refused(fault):
        read(name, data)


def test_settings():
    task = TaskSettings(train="a.tsv")
    assert ProbeSettings(sentences=0, tasks={"감정": task}).own_files() == ["a.tsv"]
    for bad in ({"sentences": 0}, {"tasks": {"corpus": task}}, {"tasks": {"../a": task}}):
        with pytest.raises(GumunError):
            ProbeSettings(**bad)
