"""Fetch one file or hub model into downloads/NAME, a folder in either case."""

import shutil
from urllib.parse import urlsplit

from gumun.base.personal.credentials import file_name_of
from gumun.corpus.sources.web import download
from gumun.flows.config import layout
from gumun.flows.config.checks import check_encoder_starts
from gumun.flows.config.params import Params
from gumun.flows.system.hub import fetch_model


def run(params: Params, name: str) -> None:
    wanted, folder = params.downloads[name], layout.DOWNLOADED / name
    if wanted.model:
        fetch_model(wanted.model, wanted.revision, folder)
        check_encoder_starts(params)
    elif wanted.url:
        # DVC deletes the output before each try, so a partial file waits outside it.
        filename = file_name_of(urlsplit(wanted.url).path) or name
        file = download(
            wanted.url, layout.CACHE / "download" / name / filename, sha256=wanted.sha256
        )
        folder.mkdir(parents=True, exist_ok=True)
        shutil.move(file, folder / filename)
