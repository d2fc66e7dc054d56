"""Run seeded sequences of ordinary commands, and search for text that should not be where it is.

    python benchmarks/pipeline_leaks.py [--sequences 30] [--commands 10] [--seed 0] [--code FOLDER]

Every document has a sentence of its own, and some have personal data in their text, id, URL or
metadata. Even sequences start from a corpus-only workspace, and odd ones from one that also packs
tokens and draws the probe's sentences. Each has two versions, a tag, a git remote and a DVC remote.
In every third sequence, the flows report to a Prefect server.

After each command the workspace, DVC's cache and remote, git's objects, the report and the logs
are read by content, with none of gumun's own code. These are faults:

- personal data anywhere, and any document's text in git or in a flow's records;
- restricted or blocked text in an object that this workspace pushed after the mark or the block;
- blocked text that a takedown left, or that is stored again later;
- a colleague's object that is gone though it held no blocked text;
- a traceback.

`--code` tests another version of gumun, unpacked in FOLDER.
"""

import argparse
import csv
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from ruamel.yaml import YAML
from tokenizers import Tokenizer

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))
from building import prose, wait_until  # noqa: E402
from prefect_server import Server  # noqa: E402

SOURCES, DOCUMENTS = ("news", "posts", "books", "theirs"), 24
PERSONAL = ("hong@example.com", "010-2345-6789", "010-8765-4321", "1203호", "hong1234")
PUSHES = ("", "--all-tags", "--all-commits", "--all-branches", "--run-cache", "--remote store")
# Each command, and how often it is drawn.
WEIGHTS = {
    **{"add": 1, "remove": 1, "grow": 1, "spoil": 1, "restrict": 3, "lift": 0.5},
    **{"block": 2, "unblock": 0.5, "purge": 1.5, "takedown": 1.5, "refresh": 2, "repro": 2},
    **{"rollback": 1.5, "gc": 1.5, "push": 4, "colleague": 1, "kill": 1.5},
}
PARAMS = """\
format: 1
sources: {}
executor: {workers: 1}
refresh: {max_shrink: 1}
"""
PACKING = """\
vocab: {pieces: 300}
pack: {held_out_share: 0.1}
encoders:
  tiny: {preset: albert-tiny}
probe: {sentences: 60, encoders: {tiny: models/encoders/tiny}}
"""


def sentences(source: str, number: int) -> list[str]:
    text = prose(1000 * SOURCES.index(source) + number, 24)
    return [f"{sentence.strip()}." for sentence in text.split(".")[:-1]]


def bare(text: str) -> str:
    return re.sub("[^가-힣]+", "", text)


MARKS = {
    bare(sentence)[:12]: (source, number)
    for source in SOURCES
    for number in range(4 * DOCUMENTS)
    for sentence in sentences(source, number)
}


@cache
def find(data: bytes, tokenizer: bytes = b"") -> frozenset:
    """The documents and the personal values in a file."""
    text = data.decode(errors="ignore")
    if tokenizer:
        text = Tokenizer.from_str(tokenizer.decode()).decode(np.frombuffer(data, "<u2").tolist())
    elif data.startswith(b"PAR1"):
        with suppress(pa.ArrowInvalid):
            text = str(pq.read_table(pa.BufferReader(data)).to_pydict())
    letters = bare(text)
    documents = (document for mark, document in MARKS.items() if mark in letters)
    return frozenset([*documents, *(value for value in PERSONAL if value in text)])


def search(*tops: Path) -> dict[Path, frozenset]:
    files = {}
    for path in (path for top in tops for path in (top, *top.rglob("*"))):
        with suppress(FileNotFoundError, IsADirectoryError):
            files[path] = path.read_bytes()
    by_hash = {path.parent.name + path.name: path for path in files}
    tokenizers = {p: p.with_name("tokenizer.json") for p in files if p.name == "tokens.bin"}
    for listing in (json.loads(data) for path, data in files.items() if path.suffix == ".dir"):
        named = {one["relpath"]: by_hash.get(one["md5"]) for one in listing}
        tokenizers[named.get("tokens.bin")] = named.get("tokenizer.json")
    return {path: find(data, files.get(tokenizers.get(path), b"")) for path, data in files.items()}


class World:
    """A workspace, its remotes, and what its user has asked for so far."""

    def __init__(self, root: Path, seed: int = 0) -> None:
        self.root, self.work, self.remote = root, root / "work", root / "remote"
        self.rng, self.faults, self.seen = random.Random(seed), [], Counter()
        self.restricted, self.blocked = set(), {}
        # Blocked documents that have been erased here, and from the remote.
        self.erased, self.erased_remotely = set(), set()
        self.on_remote, self.theirs = search(self.remote), {}

    def run(self, command: str, folder: Path | None = None) -> bool:
        done = subprocess.run(command, shell=True, cwd=folder or self.work, capture_output=True)
        self.said = (done.stdout + done.stderr).decode(errors="replace")
        if "Traceback" in self.said or "unexpected error" in self.said:
            self.faults.append(f"`{command}` crashed: {self.said[-400:]}")
        return not done.returncode

    def prepare(self, *, packs: bool) -> None:
        setup = f"git init -q --bare origin && gumun init {self.work.name} --profile corpus"
        assert self.run(setup, self.root), self.said
        (self.work / "params.yaml").write_text(PARAMS + PACKING * packs)
        for source in SOURCES:
            self.grow(source)
        self.add("news"), self.add("posts")
        for command in (
            f"dvc remote add --default store {self.remote} && git add .dvc/config",
            "git config user.name me && git config user.email me@localhost",
            "git commit -qm remote",
            f"{self.build} && gumun flow refresh && git tag first",
        ):
            assert self.run(command), self.said
        self.grow("news")
        assert self.run(f"gumun flow refresh && {self.build}"), self.said
        assert self.run("git commit -qam built; git remote add origin ../origin"), self.said

    @property
    def build(self) -> str:
        return "dvc repro pack" if "probe" in self.params() else "dvc repro"

    def params(self) -> dict:
        return YAML().load(self.work / "params.yaml")

    def pick(self, *, present: bool = True) -> str | None:
        names = [name for name in SOURCES[:-1] if (name in self.params()["sources"]) == present]
        return self.rng.choice(names) if names else None

    def do(self, command: str, *arguments: object) -> None:
        getattr(self, command)(*arguments)
        self.inspect(command)

    def grow(self, source: str | None = None) -> None:
        folder = self.root / (source := source or self.pick())
        folder.mkdir(exist_ok=True)
        part = min(3, len(list(folder.glob("part*"))))
        rows = [
            [n, f"https://example.org/{source}/{n}", " ".join(sentences(source, n)), "없음"]
            for n in range(part * DOCUMENTS, (part + 1) * DOCUMENTS)
        ]
        rows[0][0], rows[1][3] = PERSONAL[0], PERSONAL[2]
        rows[2][1] += f"?tel={PERSONAL[1]}"
        rows[3][2] += " 주소: 대전광역시 서구 가상로 12-3 한빛아파트 101동 1203호 카톡ID : hong1234"
        rows.append([f"copy{part}", "", *rows[5][2:]])
        with (folder / f"part{part}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["id", "url", "text", "contact"], *rows])

    def spoil(self) -> None:
        """A file with no header arrives, and is taken away after a refresh."""
        file = self.root / (source := self.pick()) / "spoilt.csv"
        file.write_text(f"{sentences(source, 9)[0]},{PERSONAL[1]}\n가,나\n", encoding="utf-8")
        self.refresh()
        file.unlink()

    def add(self, source: str | None = None) -> None:
        if source := source or self.pick(present=False):
            self.run(f"gumun source add {source} ../{source} --metadata contact")
            # Its sentences are random syllables, which the junk filter would drop.
            self.edit(lambda params: params["sources"][source].pop("cleaning", None))

    def remove(self, source: str | None = None) -> None:
        if len(self.params()["sources"]) > 1:
            self.run(f"gumun source remove {source or self.pick()}")

    def edit(self, change) -> None:
        change(params := self.params())
        YAML().dump(params, self.work / "params.yaml")

    def restrict(self, source: str | None = None) -> None:
        """By hand, with no command after it."""
        self.restricted.add(source := source or self.pick())
        self.edit(lambda params: params["sources"][source].update(restricted=True))

    def lift(self) -> None:
        self.restricted.discard(source := self.pick())
        self.edit(lambda params: params["sources"][source].update(restricted=False))

    def block(self, source: str | None = None) -> None:
        source, number = source or self.pick(), self.rng.randrange(1, DOCUMENTS)
        url = f"https://example.org/{source}/{number}" + f"?tel={PERSONAL[1]}" * (number == 2)
        ways = [f"--url '{url}'", f"--id {source}/part0.csv#{number}"]
        way = self.rng.choice([*ways, f"--text '{sentences(source, number)[1]}'"])
        self.run(f"gumun corpus block {way}")
        if request := re.search(r"recorded as request (\d+)", self.said):
            self.blocked[request[1]] = source, number
            self.seen["blocks"] += 1

    def unblock(self) -> None:
        if self.blocked and self.run(f"gumun corpus unblock {(n := min(self.blocked))}"):
            del self.blocked[n]
            self.erased &= set(self.blocked.values())
            self.erased_remotely &= self.erased

    def purge(self, flag: str | None = None) -> None:
        flag = self.rng.choice(["", "--cloud"]) if flag is None else flag
        if not self.blocked:
            self.block()
        if not self.run("gumun corpus purge --help | grep -q -e --cloud"):
            return self.takedown()
        if self.run(f"gumun corpus purge {flag}"):
            self.note_erased(remotely=bool(flag))
        else:
            self.faults.append(f"the purge failed: {self.said[-400:]}")
        return None

    def takedown(self) -> None:
        """In four commands."""
        self.block()
        if self.run("gumun corpus purge && gumun flow refresh && gumun gc --keep 1 --cloud"):
            self.note_erased(remotely=True)

    def note_erased(self, *, remotely: bool) -> None:
        self.erased = set(self.blocked.values())
        self.erased_remotely |= self.erased if remotely else set()
        self.seen["takedowns"] += bool(self.erased)

    def refresh(self) -> None:
        self.run("gumun flow refresh")

    def repro(self) -> None:
        self.run(self.build)

    def rollback(self, version: str | None = None) -> None:
        version = self.rng.choice(["", "1", "2"]) if version is None else version
        self.seen["rollbacks"] += self.run(f"gumun corpus rollback {version}")

    def gc(self) -> None:
        self.run("gumun gc --keep 1 --cloud")

    def push(self, flag: str | None = None) -> None:
        self.run(f"dvc push {self.rng.choice(PUSHES) if flag is None else flag}")
        self.seen["pushes after a mark or a block"] += bool(self.restricted or self.blocked)

    def colleague(self) -> None:
        """Clones, adds a source and pushes a branch, which is fetched here."""
        clone, branch = self.root / "clone", f"theirs{self.rng.randrange(10**9)}"
        shutil.rmtree(clone, ignore_errors=True)
        self.run(f"git clone -q . {clone}")
        self.grow("theirs")
        params = YAML().load(clone / "params.yaml")
        params["sources"]["theirs"] = {"location": "../theirs"}
        YAML().dump(params, clone / "params.yaml")
        work = (
            f"gumun upgrade && gumun flow refresh && git push -q ../origin HEAD:refs/heads/{branch}"
        )
        if self.run(work, clone):
            self.run("dvc push", clone)
            self.run("git fetch -q origin")
            # Their clone may not know of today's marks and takedowns, and is beyond our reach.
            remote = search(self.remote)
            new = {path: found for path, found in remote.items() if path not in self.on_remote}
            self.on_remote |= new
            self.theirs |= new
            by_hash = {path.parent.name + path.name: found for path, found in remote.items()}
            for path in (path for path in new if path.suffix == ".dir"):  # It holds what they hold.
                members = (by_hash.get(one["md5"], ()) for one in json.loads(path.read_bytes()))
                self.theirs[path] = frozenset().union(*members)
            self.erased_remotely -= set().union(*new.values())
            self.seen["objects of a colleague"] += len(new)

    def kill(self) -> None:
        commands = ["gumun flow refresh", self.build, "gumun corpus purge", "gumun corpus rollback"]
        command = self.rng.choice(
            [*commands, "gumun gc --keep 1 --cloud", "dvc push --all-commits"]
        )
        # A fork of the warm server is no child of ours, so this starts cold.
        paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        env = os.environ | {"PYTHONPATH": os.pathsep.join(p for p in paths if "warm" not in p)}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = psutil.Popen(command.split(), cwd=self.work, env=env, **quiet)
        time.sleep(self.rng.uniform(0.5, 5))
        with suppress(psutil.Error):
            self.seen["kills"] += process.poll() is None
            for member in [process, *process.children(recursive=True)]:
                with suppress(psutil.Error):
                    member.kill()
        process.wait()

    def inspect(self, command: str) -> None:
        def fault(what: str, files: dict, is_wrong) -> None:
            if wrong := [path for path, found in files.items() if any(map(is_wrong, found))]:
                self.faults.append(f"after {command}, {what}: {len(wrong)} files, as {wrong[0]}")

        def is_withheld(one) -> bool:
            return one[0] in self.restricted or one in self.blocked.values()

        folders = ("data", "report", "metrics", ".gumun", ".dvc/cache", ".dvc/tmp")
        local, remote = search(*(self.work / name for name in folders)), search(self.remote)
        every_object = "git cat-file --batch --batch-all-objects"
        objects = subprocess.check_output(every_object.split(), cwd=self.work)
        home = Path(os.environ.get("PREFECT_HOME", self.root / "none"))
        logs = search(self.work / ".gumun/runs.json", *home.glob("prefect.db*"))
        fault("text in git or a log", {"git": find(objects), **logs}, bool)
        fault("personal data", local | remote, PERSONAL.__contains__)
        sent = {path: found for path, found in remote.items() if path not in self.on_remote}
        fault("restricted or blocked text was pushed", sent, is_withheld)
        fault("erased text is in the workspace or cache", local, self.erased.__contains__)
        fault("erased text is on the remote", remote, self.erased_remotely.__contains__)
        innocent = (
            p for p, found in self.theirs.items() if found.isdisjoint(self.blocked.values())
        )
        if lost := [path for path in innocent if path not in remote]:
            self.faults.append(f"after {command}, a colleague lost {len(lost)} files, as {lost[0]}")
        self.seen["objects with text pushed"] += sum(map(bool, sent.values()))
        self.on_remote, self.theirs = remote, {p: f for p, f in self.theirs.items() if p in remote}


def start_servers(stack: ExitStack, scratch: Path, code: Path) -> None:
    """A Prefect server, and the tests' fork server, which spares each command its imports."""
    server, warm = Server(scratch / "prefect"), code / "tests/warm"
    server.start()
    stack.callback(server.stop)
    os.environ |= {**server.settings, "OMP_NUM_THREADS": "1", "DO_NOT_TRACK": "1"}
    if not (code / "flows/hook.py").exists():  # That version has DVC unpatched.
        (scratch / "_gumun_dvc.py").touch()
    os.environ["PYTHONPATH"] = os.pathsep.join([str(code), str(scratch)])
    command = [sys.executable, "-u", warm / "server.py", scratch / "socket"]
    stack.callback(subprocess.Popen(command, stdout=subprocess.DEVNULL).kill)
    wait_until((scratch / "socket").exists)
    os.environ["WARM_SERVER"] = str(scratch / "socket")
    os.environ["PYTHONPATH"] = os.pathsep.join([str(warm), os.environ["PYTHONPATH"]])


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--sequences", type=int, default=30)
    arguments.add_argument("--commands", type=int, default=10)
    arguments.add_argument("--seed", type=int, default=0)
    arguments.add_argument("--code", type=Path, default=ROOT)
    options = arguments.parse_args()
    faulty, kinds, seen = 0, Counter(), Counter()
    with TemporaryDirectory() as name, ExitStack() as stack:
        scratch, root = Path(name), Path(name, "world")
        is_old = not (options.code / "flows/hook.py").exists()
        start_servers(stack, scratch, options.code.resolve())
        server = os.environ["PREFECT_API_URL"]
        for seed in range(options.seed, options.seed + options.sequences):
            shutil.rmtree(root, ignore_errors=True)
            if not (saved := scratch / f"start{seed % 2}").exists():
                root.mkdir()
                World(root).prepare(packs=bool(seed % 2))
                root.rename(saved)
            shutil.copytree(saved, root, symlinks=True)
            world = World(root, seed)
            os.environ["PREFECT_API_URL"] = server if is_old or seed % 3 == 0 else ""
            if world.rng.random() < 0.5:
                world.do("push", "--all-commits")
            commands = world.rng.choices([*WEIGHTS], [*WEIGHTS.values()], k=options.commands)
            for command in commands:
                world.do(command)
            world.do("push", "--all-commits")
            first = {
                re.sub(r"^after \w+, |:.*| \d+ files.*", "", f, flags=re.S): f
                for f in world.faults[::-1]
            }
            print(f"{seed}: {' '.join(commands)}", *first.values(), sep="\n  ", flush=True)
            faulty += bool(first)
            kinds.update(first.keys())
            seen += world.seen
    print(*(f"{count} {what}" for what, count in seen.items()), sep=", ")
    print(*(f"{kind}: in {count} sequences" for kind, count in kinds.most_common()), sep="\n")
    print(f"{faulty} of {options.sequences} sequences had a fault")
    sys.exit(bool(faulty))


if __name__ == "__main__":
    main()
