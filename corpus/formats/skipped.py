"""Counting the files that are not read, and telling the user of them."""

from collections import Counter
from collections.abc import Iterator

from gumun.base.errors import masked
from gumun.base.files import suffix_of
from gumun.corpus.formats.content import URL_FIELD, Cause

# Such a count carries a name from the data, as one of URL_FIELD does. Neither goes in the metrics.
SKIPPED = "skipped."
_CAUSES: dict[str, str] = {
    "damaged": "damaged",
    "encrypted": "encrypted; save it without a password",
    "scanned": "scanned, with no text layer; run OCR on it",
    "no_text": "it has no text",
    "no_text_column": "no column is clearly the text; set text_field",
    "too_large": "too large; split it",
    "other_format": "this format is not read; convert it to HWPX, DOCX, PDF or XLSX",
    "not_the_format": "not in the source's `format`",
    "manual": "taken for the manual of a corpus",
}
_PARTS = {
    "scanned_pages": "pages of PDF files that are only pictures",
    "skipped_sheets": "sheets in which no column is the text",
}
_NAMES_SHOWN = 10


def count_skipped(name: str, cause: Cause | None, counts: Counter[str]) -> None:
    """Without a cause, it is a file such as a picture. Those may be many, and are not named."""
    counts["skipped_files"] += 1
    counts[f"skipped_by_suffix.{suffix_of(name) or 'none'}"] += 1
    if cause:
        counts[f"skipped_by_cause.{cause}"] += 1
        counts[f"{SKIPPED}{cause}.{masked(name)}"] += 1


def skipped_files(counts: Counter[str]) -> list[dict[str, str]]:
    keys = sorted(key.split(".", 2)[1:] for key in counts if key.startswith(SKIPPED))
    return [{"file": name, "cause": cause} for cause, name in keys]


def describe_skipped(counts: Counter[str]) -> Iterator[str]:
    """A line for each of the first files, and one for the rest."""
    files = skipped_files(counts)
    for one in files[:_NAMES_SHOWN]:
        yield f"skipped {one['file']} ({_CAUSES[one['cause']]})"
    if len(files) > _NAMES_SHOWN:
        yield f"skipped {len(files) - _NAMES_SHOWN:,} more such files"
    named = sum(count for key, count in counts.items() if key.startswith(SKIPPED))
    if others := counts["skipped_files"] - named:
        yield f"skipped pictures, sound, scripts or checksums: {others:,}"
    yield from (f"skipped {what}: {counts[key]:,}" for key, what in _PARTS.items() if counts[key])


def describe_url_fields(counts: Counter[str]) -> Iterator[str]:
    for key in counts:
        if key.startswith(URL_FIELD):
            name = key.removeprefix(URL_FIELD)
            yield (
                f"the field {name!r} holds URLs; if they are the documents' own, set url_field "
                "to it, so that takedowns by URL and by site find them"
            )


def metrics_of(counts: Counter[str]) -> Counter[str]:
    return Counter({k: n for k, n in counts.items() if not k.startswith((SKIPPED, URL_FIELD))})
