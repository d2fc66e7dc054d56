"""Which text is restricted, and which outputs may hold some of it.

A mark is on a location, and outlasts its line in params.yaml: git's history and a file beside DVC's
cache remember it, and only `restricted: false` lifts it. While there is a mark, an output leaves
the workspace only if dvc.lock shows, hash by hash, that it was built from unrestricted inputs.
"""

import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from gumun.base.atomic import write_if_changed
from gumun.base.digests import file_md5
from gumun.base.errors import require
from gumun.base.files import load_yaml
from gumun.flows.config import layout
from gumun.flows.config.params import edit_params, read_document
from gumun.flows.config.stages import STAGES, entry_of, kind_of, look_up, row_of
from gumun.flows.dvc.configuration import require_patched_dvc
from gumun.flows.dvc.lockfile import Record, hashes, read_records, recorded_settings
from gumun.flows.dvc.patches import STAGE_COMMAND
from gumun.flows.system import git
from gumun.flows.system.git import file_versions

FORMAT = 1
_FALSE = ("false", "no", "off", "n", "f", "0")
_HEADER = """\
# Written by gumun from the `restricted` flags in params.yaml: where `dvc push` sends text.
# '' is the default remote, and 'local' is nowhere.
remotes:
"""


class Input(NamedTuple):
    """`key` is such as `sources.news`. Its `flag` is None where params.yaml does not give one."""

    key: str
    location: str
    flag: bool | None


@dataclass(frozen=True)
class Restrictions:
    """`marks` has the key under which each location was marked, and `inputs` are today's.

    `is_late` says that some commit has a marked location as unrestricted.
    """

    marks: dict[str, str]
    inputs: list[Input]
    is_late: bool

    @classmethod
    def read(cls) -> "Restrictions":
        today = list(_inputs(read_document(layout.PARAMS)))
        history = [one for text in file_versions(layout.PARAMS) for one in _inputs(_parse(text))]
        marks = dict[str, str]()
        for one in history:
            if one.flag is False:
                marks.pop(one.location, None)
            elif one.flag:
                marks[one.location] = one.key
        # In an earlier commit that is checked out, `false` is older than the mark.
        head = _inputs(_parse(git.file_at("HEAD", layout.PARAMS)))
        overruled = {one for one in head if one.flag is False and one.location in marks}
        today = [one._replace(flag=None) if one in overruled else one for one in today]
        built = [one for record in read_records().values() for one in _recorded(record)]
        marks |= _remembered(built, today)
        for one in today:
            if one.flag:  # Its files may have lain elsewhere before.
                earlier = (old for old in (*history, *built) if old.key == one.key)
                marks |= {old.location: one.key for old in (one, *earlier)}
        for one in today:
            if one.flag is False and not any(o.flag and o.location == one.location for o in today):
                marks.pop(one.location, None)
        return cls(marks, today, any(not one.flag and one.location in marks for one in history))

    def covers(self, location: str) -> bool:
        return any(_overlap(location, marked) for marked in self.marks)

    def restricts(self, one: Input) -> bool:
        return self.covers(one.location) if one.flag is None else one.flag

    def has_marks(self, section: str) -> bool:
        keys = (*self.marks.values(), *(one.key for one in self.inputs if self.restricts(one)))
        return any(key.partition(".")[0] == section for key in keys)

    def clears(self, one: Input) -> bool:
        """Of an input as some stage recorded it. One that is gone may have been renamed since."""
        if same := [now for now in self.inputs if now[:2] == one[:2]]:
            return not self.restricts(same[0])
        return not (one.flag or self.covers(one.location) or self.has_marks(one.key.split(".")[0]))

    def withheld(
        self, records: Mapping[str, Record], members: Callable[[str], Mapping[str, str]]
    ) -> set[str]:
        """The stages of one dvc.lock whose text must stay here. `members` lists a stored folder."""
        outputs = {
            Path(path): (stage, md5)
            for stage, record in records.items()
            for path, md5 in text_outputs(stage, record).items()
        }
        verdicts: dict[str, bool] = {}

        def is_cleared(stage: str) -> bool:
            if stage not in verdicts:
                kind, record = kind_of(stage), records[stage]
                # The report quotes only what was not restricted when it was written.
                own = (one for one in _recorded(record) if kind != "report" or not one.flag)
                reads = {} if row_of(stage).names_its_text else hashes(record, "deps")
                verdicts[stage] = all(map(self.clears, own)) and all(
                    is_cleared_input(Path(path), md5) for path, md5 in reads.items()
                )
            return verdicts[stage]

        def is_cleared_input(path: Path, md5: str) -> bool:
            for out, (maker, made) in outputs.items():
                if path.is_relative_to(out) or out.is_relative_to(path):
                    inside = str(path.relative_to(out)) if out in path.parents else ""
                    is_that_output = md5 == (members(made).get(inside) if inside else made)
                    if not is_cleared(maker) or not (is_that_output or is_open(maker)):
                        return False
            made_by = [kind for folder, kind in _MAKERS.items() if path.is_relative_to(folder)]
            is_recorded = any(path.is_relative_to(out) for out in outputs)
            return not self.covers(str(path)) and (is_recorded or all(map(is_open, made_by)))

        def is_open(stage: str) -> bool:
            """Whether all that the stage could ever have read is unrestricted."""
            sections = row_of(stage).text_from
            return not (any(map(self.has_marks, sections)) if sections else self.marks)

        texts = (stage for stage, record in records.items() if text_outputs(stage, record))
        return {stage for stage in texts if not is_cleared(stage)}


# Who makes the text that later stages read, for a dvc.lock that has lost that stage's record.
_MAKERS = {row.paths()[0]: kind for kind, row in STAGES.items() if row.remote and not row.each}


def text_outputs(stage: str, record: Record) -> dict[str, str]:
    """The hash of each output that may quote its inputs: any, of a stage of the user's own."""
    outputs = hashes(record, "outs")
    if not str(record.get("cmd")).startswith(STAGE_COMMAND):
        return outputs
    plain = (str(layout.METRICS), str(layout.PLOTS), str(layout.HELD_OUT))
    is_text = bool(row_of(stage).remote)
    return {path: md5 for path, md5 in outputs.items() if is_text and not path.startswith(plain)}


def apply_restrictions() -> Restrictions:
    """Remember today's marks, and write what a DVC without gumun's patches needs to obey them."""
    now = Restrictions.read()
    if now.marks or layout.RESTRICTIONS.exists():
        saved = json.dumps({"format": FORMAT, "marks": now.marks}, ensure_ascii=False, indent=1)
        write_if_changed(layout.RESTRICTIONS, saved.encode())
    document = read_document(layout.PARAMS)
    # dvc.lock keeps the record of a source that is gone, whose outputs DVC no longer pushes.
    stages = (s for s in now.withheld(read_records(), _listed) if not _is_gone(s, document))
    local = {row_of(stage).remote for stage in stages}
    sections = {one.key.partition(".")[0] for one in now.inputs if now.restricts(one)}
    # A report that is written from now on quotes nothing restricted.
    rows = [row for kind, row in STAGES.items() if row.remote and kind != "report"]
    local |= {row.remote for row in rows if sections.intersection(row.text_from)}
    groups = ("corpus", "derived", "treebank", "report", "tasks")
    lines = (f"  {group}: '{'local' if group in local else ''}'\n" for group in groups)
    write_if_changed(layout.REMOTES, (_HEADER + "".join(lines)).encode())
    require_patched_dvc(now.is_late)
    return now


def restore_flags() -> None:
    """Write `restricted: true` wherever params.yaml has come to lack it, as after a rollback."""
    now = apply_restrictions()
    keys = list(dict.fromkeys(o.key for o in now.inputs if not o.flag and now.restricts(o)))

    def mark(document: Any) -> None:
        for entry in filter(None, (look_up(document, key) for key in keys)):
            entry["restricted"] = True

    if keys:
        edit_params(mark)
        print(
            f"Marked {', '.join(keys)} restricted in {layout.PARAMS}, as those files were before; "
            "`restricted: false` lifts that.",
            file=sys.stderr,
        )


def _is_gone(stage: str, document: Any) -> bool:
    return "@" in stage and entry_of(document, stage) is None


def _inputs(document: Any) -> Iterator[Input]:
    """Of a params.yaml of any age, valid or not."""
    entries = {"treebank": look_up(document, "treebank")}
    for section in ("sources", "probe.tasks"):
        if isinstance(found := look_up(document, section), dict):
            entries |= {f"{section}.{name}": entry for name, entry in found.items()}
    for key, entry in entries.items():
        if isinstance(entry, dict):
            given = entry.get("restricted")
            flag = None if given is None else str(given).lower() not in _FALSE
            for path in (entry.get(name) for name in ("location", "train", "dev", "test")):
                if path not in (None, "none"):
                    yield Input(key, str(path), flag)


def _recorded(record: Record) -> Iterator[Input]:
    document: dict[str, Any] = {}
    for key, value in recorded_settings(record).items():
        *sections, name = key.split(".")
        entry = document
        for section in sections:
            entry = entry.setdefault(section, {})
        entry[name] = value
    return _inputs(document)


def _remembered(built: list[Input], today: list[Input]) -> dict[str, str]:
    if layout.RESTRICTIONS.exists():
        saved = json.loads(layout.RESTRICTIONS.read_bytes())
        require(saved["format"] <= FORMAT, f"a later gumun wrote {layout.RESTRICTIONS}; upgrade")
        return dict(saved["marks"])
    # An input that is gone may have been marked after it was built, if its outputs are kept here.
    was_local = layout.REMOTES.exists() and b": 'local'" in layout.REMOTES.read_bytes()
    gone = {one.key for one in built} - {one.key for one in today} if was_local else set()
    return {one.location: one.key for one in built if one.flag or one.key in gone}


def _parse(text: bytes) -> Any:
    with suppress(yaml.YAMLError):
        return load_yaml(text)
    return None


def _overlap(location: str, other: str) -> bool:
    """Whether two paths, globs or URLs may have a file in common."""
    one, two = (
        name.rstrip("/") if "://" in name else os.path.realpath(Path(name).expanduser())
        for name in (location.removeprefix("file://"), other.removeprefix("file://"))
    )
    return any(
        f"{a}/".startswith(f"{b}/")
        or (fnmatch(a, b.replace("**/", "*")) and ("**" in b or a.count("/") == b.count("/")))
        for a, b in ((one, two), (two, one))
    )


def _listed(md5: str) -> Mapping[str, str]:
    """The treebank's files, which are all that a stage reads from inside another's folder."""
    return {file.name: file_md5(file) for file in layout.TREEBANK.glob("*.conllu")}
