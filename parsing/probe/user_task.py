"""A user's own task, from labelled texts or a treebank."""

import heapq
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from xxhash import xxh3_64_intdigest

from gumun.base.errors import GumunError, require
from gumun.base.files import list_files, reading, unpack
from gumun.base.text import normalize
from gumun.corpus.formats.choice import choose_reader
from gumun.corpus.formats.content import Content
from gumun.corpus.formats.fields import quote_values
from gumun.corpus.formats.metadata import Metadata
from gumun.corpus.settings import Source
from gumun.parsing.probe.settings import TaskSettings
from gumun.parsing.probe.tasks import Item, Task
from gumun.parsing.treebanks.reading import read_treebank
from gumun.parsing.treebanks.tree import Report

_MAX_LABELS = 1000
_MAX_UNSEEN_SHARE = 0.2
_TREEBANK_SUFFIXES = {".conllu", ".conll"}
LABEL_NAMES = (
    *("label", "labels", "라벨", "레이블", "class", "category", "분류"),
    *("target", "sentiment", "감정", "intent", "topic"),
)
# pandas writes 1 as 1.0 in a column with a gap, and a spreadsheet drops the 0 of 01.
_WHOLE_NUMBER = re.compile(r"\+?(-?)0*(0|[1-9]\d*)(?:[.,]0+)?")
_LIST_OF_LABELS = re.compile(r'\["[^"]*", "|\[-?[\d.]+, -?\d')


def import_task(settings: TaskSettings, path: Path) -> dict[str, int]:
    """Write the task to `path`. Returns counts, with the rows that were left out, by reason.

    A text's side depends on that text alone, so neither order nor new rows move it.
    """
    counts = Counter[str]()
    train = _read(settings.train, settings, counts)
    if settings.test == "none":
        test = [item for item in train if _rank(item, 1) < settings.test_share]
        train = [item for item in train if _rank(item, 1) >= settings.test_share]
    else:
        test = _read(settings.test, settings, counts)
        tested = set(map(_unspaced, test))
        counts["also_in_test"] = sum(_unspaced(item) in tested for item in train)
        train = [item for item in train if _unspaced(item) not in tested]
    sides = [_sample(side, settings.most_items) for side in (train, test)]
    counts["over_most_items"] = len(train) + len(test) - sum(map(len, sides))
    train, test = sides
    _check(train, test, settings)
    task = Task([*train, *(item._replace(tested=True) for item in test)], {})
    task.write(path)
    return task.counts() | +counts


def _read(location: str, settings: TaskSettings, counts: Counter[str]) -> list[Item]:
    """A suffix cannot tell the two kinds apart: KLUE's trees are TSV, and Modu's are JSON."""
    path, own, report = Path(location).expanduser(), Counter[str](), Report()
    try:
        items = read_labelled(path, settings, own)
    except GumunError as not_labelled:
        try:
            trees = read_treebank([path], report, encoding=settings.encoding)
        except GumunError:
            if _TREEBANK_SUFFIXES.intersection(path.suffixes):
                raise
            raise not_labelled from None
        counts["skipped_trees"] += len(report.skips)
        return [Item(tree.forms, tree.labels, tree.heads) for tree in trees]
    counts.update(own)
    return items


def _check(train: list[Item], test: list[Item], settings: TaskSettings) -> None:
    name = settings.train
    require(
        train and test,
        f"{name} leaves nothing to {'test' if train else 'learn'} on; "
        "give more texts, and different ones for train and test",
    )
    require(
        bool(train[0].heads) == bool(test[0].heads),
        f"only one of {name} and {settings.test} is a treebank; give two of a kind",
    )
    seen = {label for item in train for label in item.labels}
    tested = [label for item in test for label in item.labels]
    unseen = [label for label in tested if label not in seen]
    if not train[0].heads and len(seen) == 1:
        raise GumunError(f"{name} has only one label; give two or more", quote=quote_values(seen))
    require(
        len(seen) <= _MAX_LABELS,
        f"{name} has {len(seen):,} labels, over {_MAX_LABELS:,}; "
        "set label_field to a column of classes",
    )
    if len(unseen) > _MAX_UNSEEN_SHARE * len(tested):
        raise GumunError(
            f"{len(unseen) / len(tested):.0%} of the labels to test on are not among those learnt "
            f"from {name}; spell them alike, or set label_field to a column of classes",
            quote=f"such as {quote_values([min(unseen)])}",
        )


def _sample(items: list[Item], count: int) -> list[Item]:
    return heapq.nsmallest(count, items, key=lambda item: (_rank(item, 0), item))


def _rank(item: Item, seed: int) -> float:
    """A hash of the text, from 0 to below 1."""
    return xxh3_64_intdigest(_unspaced(item).encode(), seed) / 2**64


def _unspaced(item: Item) -> str:
    return normalize("".join(item.forms))


def read_labelled(path: Path, settings: TaskSettings, counts: Counter[str]) -> list[Item]:
    """Texts with a label each, from any table or JSON that a corpus source could be.

    Adds to `counts` the rows that it leaves out, by reason.
    """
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
        if "text_field" not in str(error):
            raise
        # A first row of data would be offered as the fields to choose from.
        raise GumunError(f"{error} (a table needs a header, such as text and label)") from error
    content.documents = len(documents)
    content.finish()
    column = _label_column(content) if documents else ""
    for document in documents:
        forms, label = normalize(document.text).split(), json.loads(document.metadata)[column]
        if not forms or not label:
            content.counts["no_label" if forms else "no_text"] += 1
            continue
        if _LIST_OF_LABELS.match(label):
            message = f"{content.name} gives a text several labels; give each one"
            raise GumunError(message, quote=quote_values([label]))
        yield Item(forms, [_normalize_label(label)])


def _normalize_label(label: str) -> str:
    """Ignore case, width, spacing and a final period, in which typed labels differ."""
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
