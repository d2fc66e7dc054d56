"""Hugging Face datasets, streamed at a pinned revision, and seen as one file of JSON lines."""

import json
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from urllib.parse import unquote

from gumun.base.digests import digest
from gumun.corpus.sources.failures import asked_wait, explained, patiently
from gumun.corpus.sources.local import Local
from gumun.corpus.sources.origin import File
from gumun.corpus.sources.remote import Blocks, Remote


class Dataset(Remote):
    """`hf://datasets/OWNER/NAME[@REVISION]`, or a local folder laid out like a repository."""

    def files(self) -> list[File]:
        name = "-".join(filter(None, [self.source.subset, self.source.split])) + ".jsonl"
        if not self._repository():
            return [File(name, None, f"xxh3:{digest(Local(self.source, self.root).files())}")]
        return [File(name, None, f"revision:{patiently(self._commit)}")]

    def fetch(self, file: File, offset: int) -> Blocks:
        repository = self._repository()
        if not repository and self.files() != [file]:
            raise self.stale(file)
        with self._explained():
            from datasets import load_dataset

            rows = load_dataset(
                repository or str(self.root / self.source.location),
                self.source.subset,
                split=self.source.split,
                revision=file.version.partition(":")[2] if repository else None,
                streaming=True,
            )
            for row in rows.decode(False):
                line = (json.dumps(row, ensure_ascii=False, default=str) + "\n").encode()
                if len(line) > offset:
                    yield line[offset:]
                offset = max(0, offset - len(line))

    def _commit(self) -> str | None:
        revision = unquote(self.source.location.partition("@")[2].strip("/"))
        with self._explained():
            from huggingface_hub import HfApi

            return HfApi().dataset_info(self._repository(), revision=revision or None).sha

    def _repository(self) -> str:
        scheme, _, name = self.source.location.partition("@")[0].partition("://")
        return name.removeprefix("datasets/").strip("/") if scheme == "hf" else ""

    def _explained(self) -> AbstractContextManager[None]:
        fix = "check the name, `subset`, `split` and HF_TOKEN"
        return asking_hub(f"cannot stream {self.source.location}", fix)


@contextmanager
def asking_hub(what: str, fix: str) -> Iterator[None]:
    """Around every call that reaches the hub: no telemetry, no long wait, and errors explained."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_UPDATE_DOWNLOAD_COUNTS", "0")
    from huggingface_hub import get_session

    with explained(what, fix):
        # The hub's library waits for as long as any answer asks.
        if _refuse_long_wait not in (hooks := get_session().event_hooks["response"]):
            hooks.append(_refuse_long_wait)
        yield


def _refuse_long_wait(response: Any) -> None:
    asked_wait(response.url.host, response.status_code, response.headers)
