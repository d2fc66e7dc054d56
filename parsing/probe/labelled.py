"""Texts with a label each, from any table or JSON that a corpus source could be."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from gumun.base.errors import GumunError, require
from gumun.base.files import list_files, reading, unpack
from gumun.base.text import normalize
from gumun.corpus.formats.choice import choose_reader
from gumun.corpus.formats.content import Content
from gumun.corpus.formats.fields import quote_values
from gumun.corpus.formats.metadata import Metadata
from gumun.corpus.settings import Source
from gumun.parsing.probe.settings import TaskSettings
from gumun.parsing.probe.tasks import Item

LABEL_NAMES = (
    *("label", "labels", "라벨", "레이블", "class", "category", "분류"),
    *("target", "sentiment", "감정", "intent", "topic"),
)
# pandas writes 1 as 1.0 in a column with a gap, and a spreadsheet drops the 0 of 01.
_WHOLE_NUMBER = re.compile(r"\+?(-?)0*(0|[1-9]\d*)(?:[.,]0+)?")
_SEVERAL = re.compile(r'\["[^"]*", "|\[-?[\d.]+, -?\d')


def read_labelled(path: Path, settings: TaskSettings, counts: Counter[str]) -> list[Item]:
    """The items of a file or folder. Adds to `counts` the rows that it leaves out, by reason."""
    source = Source(
        str(path),
        encoding=settings.encoding,
        text_field=settings.text_field,
        max_bad_share=settings.max_bad_share,
    )
    names = (settings.label_field,) if settings.label_field else LABEL_NAMES
    items: list[Item] = []
    for file in list_files(path):
        with reading(str(file)), file.open("rb") as stream:
            for name, member in unpack(stream, str(file)):
                items += _items(Content(name, member, source, Metadata(names), counts))
    require(items, f"{path} has no row with both a text and a label; check the file")
    return items


def _items(content: Content) -> Iterator[Item]:
    try:
        documents = list(choose_reader(content)(content))
    except GumunError as error:
        # A first row of data would be offered as the fields to choose from.
        hint = " (a table needs a header, such as text and label)" * ("text_field" in str(error))
        raise GumunError(f"{error}{hint}") from error
    content.documents = len(documents)
    content.finish()
    column = _label_column(content) if documents else ""
    for document in documents:
        forms, label = normalize(document.text).split(), json.loads(document.metadata)[column]
        if not forms or not label:
            content.counts["no_label" if forms else "no_text"] += 1
            continue
        if _SEVERAL.match(label):
            message = f"{content.name} gives a text several labels; give each one"
            raise GumunError(message, quote=quote_values([label]))
        yield Item(forms, [_one_spelling(label)])


def _one_spelling(label: str) -> str:
    """Blind to case, width, spacing and a final stop, in which typed labels differ."""
    label = " ".join(unicodedata.normalize("NFKC", label).lower().split())
    label = label.removesuffix(".") or label
    number = _WHOLE_NUMBER.fullmatch(label)
    return "".join(number.groups()) if number else label


def _label_column(content: Content) -> str:
    metadata = content.metadata
    found = [name for name in metadata.names if name not in metadata.missing]
    if len(found) == 1 or found[:1] == ["label"]:
        return found[0]
    require(
        metadata.candidates,
        f"{content.name} has no columns; save it as CSV or TSV, with a header of text and label",
    )
    wanted = "that is clearly the label" if len(metadata.names) > 1 else repr(metadata.names[0])
    raise GumunError(
        f"{content.name} has no field {wanted}; set label_field to one of its fields",
        quote=f"fields: {quote_values(found or list(metadata.candidates)[:12])}",
    )
