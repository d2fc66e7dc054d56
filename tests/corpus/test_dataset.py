import json
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from building import Builder, contents, prose, write_jsonl
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from gumun.base.errors import GumunError
from gumun.cli import app
from gumun.corpus.export.dataset import Layout, is_validation, write_dataset
from gumun.corpus.settings import SCORE_COLUMNS, Source
from gumun.corpus.storage.cache import Cache
from gumun.corpus.storage.shards import Shard, publish, put_documents, read_manifest
from gumun.flows.config import layout
from gumun.flows.system.metrics import write_metrics

LICENCE = "CC BY | 4.0\n<script>alert(1)</script> [x](http://a.org)"
SCORE = SCORE_COLUMNS["hangul_share"]
SOURCES = {
    "news": {"location": "news.jsonl", "metadata": ("date",), "licence": LICENCE},
    "posts": {"location": "posts.jsonl"},
    "members": {"location": "members.jsonl", "restricted": True},
}


def write_params(sources):
    layout.PARAMS.write_text(json.dumps({"format": 1, "sources": sources}))


@pytest.fixture
def export(tmp_path, monkeypatch):
    """A workspace as the stages leave it, without DVC."""
    monkeypatch.chdir(tmp_path)
    for start, (name, count) in enumerate({"news": 40, "posts": 5, "members": 3}.items()):
        write_jsonl(
            Path(f"{name}.jsonl"), map(prose, range(100 * start, 100 * start + count)), date="5월"
        )
    write_params(SOURCES)
    Path("dvc.yaml").touch()
    built = Builder(tmp_path / "work")
    built.clean, built.dedup = tmp_path / layout.CLEAN, tmp_path / layout.DEDUPLICATED
    built.build({name: Source(**one) for name, one in SOURCES.items()})
    for name, counts in built.cleaned.items():
        write_metrics(f"corpus/clean/{name}", counts)
    write_metrics("corpus/dedup", built.counts)
    return lambda *words: CliRunner().invoke(
        app, ["corpus", "export", *words], catch_exceptions=False
    )


def rows_of(folder, split="*"):
    files = sorted(Path(folder).glob(f"data/{split}-*.parquet"))
    return [row for file in files for row in pq.read_table(file).to_pylist()]


@pytest.mark.slow
def test_a_folder_is_a_dataset_with_one_schema_and_a_card(export, tmp_path):
    import datasets

    said = export("-o", "out/", "--validation", "0.2", "--shuffle").stderr
    loaded = datasets.load_dataset("out", cache_dir=str(tmp_path / "hub"))
    assert loaded["train"].column_names[:5] == ["id", "source", "url", "text", "date"]
    assert loaded["train"].features[SCORE].dtype.startswith("float")
    rows = [*loaded["train"], *loaded["validation"]]
    assert sorted(row["date"] or "" for row in rows) == [""] * 5 + ["5월"] * 40
    assert f"45 documents to out/, {len(loaded['validation'])} of them" in said
    page = MarkdownIt("js-default", {"html": True}).render(Path("out/README.md").read_text("utf-8"))
    assert (
        "<td>CC BY | 4.0 &lt;script&gt;alert(1)&lt;/script&gt; [x](http://a.org)</td>\n<td>40<"
        in page
    )
    assert "members" not in page


def test_restricted_text_goes_in_a_folder_only_when_asked(export):
    assert "restricted: members" in export("-o", "out/").stderr
    assert {row["source"] for row in rows_of("out")} == {"news", "posts"}
    with pytest.raises(GumunError, match="--include-restricted"):
        export("-o", "out/", "--source", "members")
    export("-o", "out", "--include-restricted")
    assert len(rows_of("out")) == 48
    assert "`members` may not be passed on" in Path("out/README.md").read_text("utf-8")
    write_params({"news": SOURCES["news"], "renamed": SOURCES["members"]})
    export("-o", "out/")
    assert {row["source"] for row in rows_of("out")} == {"news"}


@pytest.mark.parametrize("name", ["out/", "out.parquet", "out.jsonl"])
def test_older_shards_are_masked_by_today_s_rules_and_lose_what_is_blocked(export, name):
    address = "청원인 주소: 대전광역시 서구 가상로 12-3 한빛아파트 101동 1203호"
    old = {
        "id": ["posts/a#hong@example.com", "posts/a#2"],
        "source": ["posts"] * 2,
        "url": ["https://a.org/?tel=010-2345-6789", "https://b.org/2"],
        "text": [f"{prose(1000)}\n{address}\n카톡ID : hong1234", prose(1001)],
    }
    entry = put_documents(Cache(Path("old")), "key", {k: pa.array(v) for k, v in old.items()})
    news = read_manifest(layout.CLEAN / "news")
    publish([*news, Shard.of(entry, "posts")], layout.DEDUPLICATED)
    layout.BLOCKLIST.write_text('{"url": "b.org/2"}\n{"id": "news/news.jsonl#3"}\n')
    export("-o", name, "--scores")
    rows = {
        "out/": lambda: rows_of(name),
        "out.parquet": lambda: pq.read_table(name).to_pylist(),
        "out.jsonl": lambda: list(map(json.loads, Path(name).read_bytes().splitlines())),
    }[name]()
    assert len(rows) == 40
    assert rows[0][SCORE] > 0.9
    assert prose(1000) in rows[-1]["text"]
    for value in ("hong", "2345", "1203호", prose(1001), prose(3)):
        assert value not in json.dumps(rows, ensure_ascii=False)


def test_a_file_has_no_scores_unasked_and_is_not_split(export):
    first = json.loads(export("--source", "news").stdout.splitlines()[0])
    assert list(first) == ["id", "source", "url", "text", "date"]
    with pytest.raises(GumunError, match="for a folder"):
        export("-o", "a.jsonl", "--validation", "0.1")


@pytest.mark.parametrize("mine", ["README.md", "notes.txt", ".git/HEAD", "data/train-9.parquet"])
def test_only_an_untouched_export_is_replaced(export, mine):
    export("-o", "out/")
    for folder in (Path("out"), Path("other")):
        (folder / mine).parent.mkdir(parents=True, exist_ok=True)
        (folder / mine).write_text("mine")
        before = contents(folder)
        with pytest.raises(GumunError, match="choose another name"):
            export("-o", f"{folder}/")
        assert contents(folder) == before


def written(folder, tables, **settings):
    source = {"licence": None, "url": None, "restricted": False, "unmasked": (), "left_out": {}}
    source |= {"made_with": {"revision": 3}, "documents_read": 0}
    lineage = {"gumun": "0", "version": None, "content": "0", "sources": {"a": source}}
    schema = pa.schema(dict.fromkeys(["id", "source", "text"], pa.string()))
    how = Layout(**settings, shard_bytes=20_000)
    write_dataset(tables, schema, folder, how, lineage, text_bytes=100_000)
    return [row["id"] for row in rows_of(folder)]


def tables_of(ids):
    for start in range(0, len(ids), 100):
        yield pa.Table.from_pylist(
            [{"id": i, "source": "a", "text": "가" * 30} for i in ids[start : start + 100]]
        )


def test_a_shuffle_is_seeded_and_mixes_the_whole_corpus(tmp_path):
    ids = [f"a/b#{n}" for n in range(1000)]
    assert written(tmp_path / "out", tables_of(ids)) == ids
    assert len(list(tmp_path.glob("out/data/*"))) > 3
    one, again, other = (written(tmp_path / "out", tables_of(ids), seed=n) for n in (1, 1, 2))
    assert one == again != other
    assert sorted(one) == sorted(ids)
    assert len({ids.index(i) // 100 for i in one[:60]}) == 10


def test_validation_keeps_its_members_as_the_corpus_changes(tmp_path):
    def held(ids, **settings):
        written(tmp_path / "out", tables_of(ids), validation=0.1, **settings)
        return {row["id"] for row in rows_of(tmp_path / "out", "validation")}

    ids = [f"a/b#{n}" for n in range(1500)]
    before, later = held(ids[:1000]), random.Random(0).sample(ids, 1200)
    assert 70 < len(before) < 130
    assert held(later, seed=5) & set(ids[:1000]) == before & set(later)
    renamed = ([f"a/{file}#{n:016x}" for n in range(200)] for file in ("may", "june"))
    assert len({tuple(is_validation(some, 0.5)) for some in renamed}) == 1


def test_a_failed_export_leaves_the_last_one_and_a_killed_one_is_cleared(tmp_path):
    def failing():
        yield from tables_of(["a/b#new"] * 900)
        raise KeyError

    written(folder := tmp_path / "out", tables_of(["a/b#old"]))
    before = contents(folder)
    (tmp_path / f".out.{'0' * 32}.partial/data").mkdir(parents=True)
    with pytest.raises(KeyError):
        written(folder, failing())
    assert (contents(folder), list(tmp_path.iterdir())) == (before, [folder])
