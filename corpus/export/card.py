"""A dataset's card. Its header holds nothing that a user wrote, and its body only as text."""

from typing import Any

from gumun.base.markdown import markdown_code, markdown_table, markdown_text
from gumun.corpus.settings import SCORE_COLUMNS

TRAIN, VALIDATION = "train", "validation"
Lineage = dict[str, Any]

_COLUMNS = {
    "id": "the source, the file and, in a file of several, the record",
    "source": "one of the sources above",
    "url": "the document's address, or empty",
    "text": "the cleaned text",
} | dict.fromkeys(SCORE_COLUMNS.values(), "a quality score of gumun's cleaning")


def card(facts: Lineage) -> str:
    splits, sources = facts["splits"], facts["sources"]
    files = "".join(f"  - split: {name}\n    path: data/{name}-*.parquet\n" for name in splits)
    header = f"---\nlanguage:\n- ko\nconfigs:\n- config_name: default\n  data_files:\n{files}---"
    size = sum(source["text_bytes"] for source in sources.values())
    columns = [(name, _COLUMNS.get(name, "metadata, or null")) for name in facts["columns"]]
    sections = [
        header,
        "# Korean corpus",
        f"{sum(splits.values()):,} documents with {size:,} bytes of text, cleaned and "
        "deduplicated by gumun. Open this folder with `datasets.load_dataset`.",
        "## Sources",
        "Each document stays under the licence of its source.",
        markdown_table(
            ["source", "licence", "documents", "bytes", "from"],
            [_source_row(name, source) for name, source in sources.items()],
        ),
        *_warnings(sources),
        "## Splits",
        markdown_table(["split", "documents"], [(name, f"{n:,}") for name, n in splits.items()]),
        _order(facts),
        "## Columns",
        markdown_table(["column", "holds"], columns),
        "## Lineage",
        _origin(facts),
        markdown_table(
            ["source", "revision of cleaning", "documents read", "left out of the version"],
            [_cleaning_row(name, source) for name, source in sources.items()],
        ),
        "Documents under a takedown at the time of the export are left out. Phone, resident, card "
        "and account numbers, e-mail and home addresses and messenger IDs are masked by rule, "
        "which misses some; names are not masked. `lineage.json` has the digests and versions.",
    ]
    return "\n\n".join(sections) + "\n"


def _source_row(name: str, source: Lineage) -> list[str]:
    counts = (f"{source[key]:,}" for key in ("documents", "text_bytes"))
    return [name, source["licence"] or "not given", *counts, source["url"] or "local files"]


def _warnings(sources: Lineage) -> list[str]:
    restricted = [markdown_code(name) for name, one in sources.items() if one["restricted"]]
    warning = f"**Restricted: the text of {', '.join(restricted)} may not be passed on.**"
    return [warning] * bool(restricted) + [
        f"In {markdown_code(name)}, these masks are off: {markdown_text(', '.join(off))}."
        for name, source in sources.items()
        if (off := source["unmasked"])
    ]


def _order(facts: Lineage) -> str:
    order = "in the order of their sources"
    if facts["seed"] is not None:
        order = f"shuffled with seed {facts['seed']}"
    held = (
        f" A hash of its id puts {100 * facts['validation']:g}% of them in `{VALIDATION}`, where "
        "they stay in later versions."
    )
    return f"The documents are {order}.{held if VALIDATION in facts['splits'] else ''}"


def _origin(facts: Lineage) -> str:
    version = "a build that is not yet a version"
    if facts["version"]:
        version = f"{markdown_code(facts['version'])} of {markdown_text(facts['date'][:10])}"
    return (
        f"This is {version}, exported by gumun {markdown_text(facts['gumun'])}. "
        f"The digest of its shards is {markdown_code(facts['content'])}."
    )


def _cleaning_row(name: str, source: Lineage) -> list[object]:
    lost = ", ".join(f"{reason} {count:,}" for reason, count in source["left_out"].items())
    return [name, source["made_with"]["revision"], f"{source['documents_read']:,}", lost or "none"]
