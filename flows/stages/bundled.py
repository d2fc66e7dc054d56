"""Copy the bundled parser into the workspace, for parsers to start from."""

import shutil

from gumun.base.atomic import replace_folder
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.parsing.storage.loading import BUNDLED


def run(params: Params) -> None:
    draft = layout.CACHE / layout.BUNDLED
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    for file in filter(lambda path: path.is_file(), BUNDLED.iterdir()):
        shutil.copyfile(file, draft / file.name)  # Not its mode: an install may be read-only.
    replace_folder(draft, layout.BUNDLED)
