"""Corpora built with `dedup` settings of a test's own."""

import json

from building import IN_PROCESS, Builder

from gumun.corpus.settings import DedupSettings, Source

NOTICE = "이 글의 링크로 물건을 사시면 글쓴이에게 소정의 보답이 돌아갑니다"


class Corpus(Builder):
    """Laid out as a workspace is, so that commands run in `root`."""

    def __init__(self, root, executor=IN_PROCESS, **settings):
        super().__init__(root / "data", executor)
        self.root, self.settings = root, DedupSettings(**settings)


def source_of(path, rows, **settings):
    """A row is a text or a record. Its id is its place, unless it has one."""
    records = (row if isinstance(row, dict) else {"text": row} for row in rows)
    lines = (json.dumps({"id": n, **one}, ensure_ascii=False) for n, one in enumerate(records))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines), "utf-8")
    return Source(str(path), **{"shard_bytes": 5000, **settings})
