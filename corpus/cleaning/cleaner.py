"""What becomes of each document that is read: its markup goes, then the step and the rules run."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from gumun.base.digests import digest, file_digest
from gumun.base.errors import require
from gumun.base.files import list_files
from gumun.base.revisions import revision_digest
from gumun.base.text import normalize
from gumun.corpus.cleaning.cuts import Cut
from gumun.corpus.cleaning.filters import judge
from gumun.corpus.cleaning.junk.verdicts import Scores
from gumun.corpus.cleaning.rules import clean_text, clean_texts
from gumun.corpus.cleaning.step import Step, StepDocument
from gumun.corpus.cleaning.structure import restore_code, set_code_aside
from gumun.corpus.formats.content import Document, Markup
from gumun.corpus.formats.markup import without_markup
from gumun.corpus.pii.masks import LATER_MASKS, conceal, find_masks, mask_field, mask_identifiers
from gumun.corpus.settings import Cleaning, Source


class Outcome(NamedTuple):
    """A document's running text as it was read, its text once clean, and why it is dropped.

    All but `read` and `earlier` are masked. Where one of LATER_MASKS changed the text, `earlier` is
    the text without those: what an older takedown's fingerprint was made from. Never store it.
    """

    id: str
    url: str
    metadata: dict[str, str | None]
    read: str
    text: str
    reason: str | None
    cuts: list[Cut]
    earlier: str = ""

    def masked_as_read(self) -> str:
        """The text as it was read; or as it was cleaned, if markup hides a value from the masks."""
        read = self.read.strip() and conceal(normalize(self.read).strip())
        masks = sum(cut.rule.startswith("mask.") for cut in self.cuts)
        return self.text if masks and len(find_masks(read)) < masks else read


@dataclass(frozen=True)
class Cleaner:
    """A source's cleaning, fit for any worker. `key` stands for all that decides its result."""

    name: str
    settings: Cleaning
    step: Step | None
    columns: tuple[str, ...]
    key: str

    @classmethod
    def of(cls, name: str, source: Source) -> "Cleaner":
        """Call it from the workspace, where the source's own files are."""
        step = Step.read(source.step) if source.step else None
        contents = [_content(Path(file).expanduser()) for file in source.cleaning.own_files()]
        code = step and (step.function, step.code)
        key = digest(name, source.cleaning, contents, code, source.metadata)
        key = digest(key, revision_digest("clean"))
        return cls(name, source.cleaning.resolved(), step, source.metadata, key)

    def clean(self, documents: Sequence[Document], counts: Counter[str]) -> list[Outcome]:
        """Adds to `counts` the bytes that were read, and those that each rule cut."""
        return self.clean_and_score(documents, counts)[0]

    def clean_and_score(
        self, documents: Sequence[Document], counts: Counter[str]
    ) -> tuple[list[Outcome], Scores]:
        counts["documents_read"] += len(documents)
        counts["bytes_read"] += _size("".join([document.text for document in documents]))
        ids = [f"{self.name}/{document.id}" for document in documents]
        documents = [_as_running_text(document, counts) for document in documents]
        read, markup = [one.text for one in documents], [one.markup for one in documents]
        metadata = [self._metadata(one) if self.columns else {} for one in documents]
        texts, dropped = list(read), {}
        cuts: list[list[Cut]] = [[] for _ in documents]
        for row, document in enumerate(documents if self.step else ()):
            if self.step and (text := restore_code(*set_code_aside(read[row]))).strip():
                given = StepDocument(text, ids[row], document.url, metadata[row])
                if reason := self.step.run(given):
                    texts[row], dropped[row] = text, reason
                else:
                    texts[row], metadata[row] = given.text, given.metadata
                    _note_step(text, given.text, counts, cuts[row])
        cleaned = clean_texts(texts, self.settings, counts, markup=markup, cuts=cuts)
        reasons, scores = judge(cleaned, self.settings)
        for row, reason in dropped.items():
            reasons[row] = reason
        earlier = [
            self._earlier(texts[row], markup[row], own) if own else ""
            for row, own in enumerate(cuts)
        ]
        skip = self.settings.unmasked
        ids = mask_identifiers(ids, skip)
        urls = mask_identifiers([document.url for document in documents], skip)
        if self.columns:
            metadata = [{k: v and mask_field(k, v, skip) for k, v in m.items()} for m in metadata]
        outcomes = map(Outcome, ids, urls, metadata, read, cleaned, reasons, cuts, earlier)
        return list(outcomes), scores

    def _earlier(self, text: str, markup: Markup, cuts: list[Cut]) -> str:
        if not any(cut.rule in LATER_MASKS for cut in cuts):
            return ""
        settings = replace(self.settings, skip=(*self.settings.skip, *LATER_MASKS))
        return clean_text(text, settings, Counter(), markup=markup)

    def _metadata(self, document: Document) -> dict[str, str | None]:
        values = json.loads(document.metadata or "{}")
        return {name: values.get(name) for name in self.columns}


def _as_running_text(document: Document, counts: Counter[str]) -> Document:
    if (plain := without_markup(document, counts)) is not document:
        counts["cut_bytes.page_markup"] += _size(document.text) - _size(plain.text)
    return plain


def _note_step(before: str, after: str, counts: Counter[str], cuts: list[Cut]) -> None:
    """Record each line that the step removed or rewrote, as it was."""
    if before != after:
        counts["cut_bytes.step"] += _size(before) - _size(after)
        left = set(after.split("\n"))
        gone = [line for line in before.split("\n") if line not in left and line.strip()]
        cuts += [Cut("step", conceal(line.strip())) for line in gone]


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _content(path: Path) -> list[str]:
    require(path.exists(), f"{path} does not exist; check the path in `cleaning`")
    return [file_digest(file) for file in list_files(path)]
