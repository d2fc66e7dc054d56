"""lineage.json: what a model was made from. It names data by digest, and quotes none.

It has the revision and libraries that really made each input. A stage that makes no model notes
those in its metrics file, which travels with its outputs through DVC's caches and remotes.
"""

import json
from collections.abc import Collection, Iterator
from dataclasses import asdict
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from gumun.base.digests import digest, file_digest
from gumun.base.markdown import markdown_code, markdown_table, markdown_text
from gumun.base.revisions import made_with
from gumun.corpus.sources.lock import read_lock
from gumun.corpus.storage.shards import MANIFEST
from gumun.flows.config import layout
from gumun.flows.config.layout import LINEAGE_FILE
from gumun.flows.config.params import PARSER_INPUTS, Params
from gumun.flows.config.stages import kind_of, row_of, stage_names
from gumun.flows.system.durations import checkpoint_roots, present_run
from gumun.flows.system.metrics import FIRST_RELEASE, MADE_WITH, read_json, read_metrics, write_json
from gumun.parsing.settings import INPUTS
from gumun.pretrain.tokenization import TOKENIZER_FILE

FORMAT = 1
Lineage = dict[str, Any]


def note_maker(params: Params, stage: str) -> None:
    """Record what made the outputs that a stage has just written."""
    if row_of(stage).makes_model:
        _write_lineage(params, stage)
    elif row_of(stage).metrics:
        write_json(_file(stage), read_json(_file(stage)) | {MADE_WITH: made_with(kind_of(stage))})


def _write_lineage(params: Params, stage: str) -> None:
    kind, _, name = stage.partition("@")
    describe = {"pretrain": _encoder, "glove": _vectors, "train": _parser, "export": _export}[kind]
    made = {MADE_WITH: _maker_of_new_model(stage)}
    lineage = {"format": FORMAT, "name": name, "code": _code(), **made, **describe(params, name)}
    write_json(_file(stage), lineage)
    if section := {"train": _credits, "pretrain": _history}.get(kind):
        card = _file(stage).with_name("README.md")
        card.write_text(card.read_text(encoding="utf-8") + section(lineage), encoding="utf-8")


def _encoder(params: Params, name: str) -> Lineage:
    settings = params.encoders[name]
    kept_out = {"kept_out": file_digest(layout.DRAWN)} if params.draws else {}
    return {
        "params": {"preset": settings.preset, **asdict(settings.recipe())},
        "corpus": _corpus(params, params.sources),
        "vocabulary": {
            "digest": file_digest(layout.VOCABULARY / TOKENIZER_FILE),
            "pieces": read_metrics("vocab")["pieces"],
            MADE_WITH: maker_of("vocab"),
        },
        "packing": {"params": asdict(params.pack), MADE_WITH: maker_of("pack"), **kept_out},
        "start_from": _input(params, settings.start_from),
    }


def _vectors(params: Params, name: str) -> Lineage:
    settings = params.vectors[name]
    return {"params": asdict(settings), "corpus": _corpus(params, settings.sources)}


def _parser(params: Params, name: str) -> Lineage:
    settings, treebank = params.parsers[name], params.treebank_settings()
    start = _input(params, settings.start_from)
    return {
        "params": {
            key: value for key, value in asdict(settings).items() if key not in PARSER_INPUTS
        },
        "treebank": {
            "name": Path(treebank.train).name,
            "licence": treebank.licence,
            "restricted": treebank.restricted,
            MADE_WITH: maker_of("treebank"),
            **{side: file_digest(layout.TREEBANK / f"{side}.conllu") for side in ("train", "dev")},
        },
        **{key: _input(params, getattr(settings, key)) for key in INPUTS},
        **({"start_from": start} if start else {}),
        **_dictionary(params),
    }


def _export(params: Params, name: str) -> Lineage:
    return {"parser": _input(params, params.exports[name].parser)}


def _input(params: Params, value: str) -> Lineage | None:
    """The lineage of the path that a key of params.yaml names, as far as it is known."""
    if not (path := layout.optional_path(value)):
        return None
    if (path / LINEAGE_FILE).is_file():
        return dict(read_json(path / LINEAGE_FILE))
    if path.parent == layout.DOWNLOADED:
        return {"name": path.name, **asdict(params.downloads[path.name])}
    if path.parent == layout.SILVER:
        silver = params.silver[path.name]
        return {
            "name": path.name,
            "params": {
                k: v for k, v in asdict(silver).items() if k not in ("teacher", "sentences")
            },
            "sentences": read_metrics(f"silver/{path.name}"),
            MADE_WITH: maker_of(f"label@{path.name}"),
            "corpus": _corpus(params, silver.sources),
            "teacher": _input(params, silver.teacher),
        }
    return {"name": path.name}


def _corpus(params: Params, names: Collection[str]) -> Lineage:
    lock = read_lock(layout.SOURCES_LOCK)
    sources = {
        name: {
            "licence": params.sources[name].licence,
            "restricted": params.sources[name].restricted,
            "files": len(lock[name].files),
            "digest": lock[name].digest,
            MADE_WITH: maker_of(f"clean@{name}"),
        }
        for name in names or params.sources
    }
    stages = {stage: {MADE_WITH: maker_of(stage)} for stage in ("dedup", "analyze")}
    snapshot = file_digest(layout.ANALYZED / MANIFEST)
    return {"snapshot": snapshot, "sources": sources, **stages, **_dictionary(params)}


def _dictionary(params: Params) -> Lineage:
    words = params.user_dictionary()
    return {"dictionary": {"words": len(words), "digest": digest(words.to_json())}} if words else {}


def _code() -> Lineage:
    """Only an install from git has a commit."""
    installed = distribution("gumun")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    return {
        "version": installed.version,
        "commit": origin.get("vcs_info", {}).get("commit_id"),
    }


def _history(lineage: Lineage) -> str:
    """Every training behind an encoder, the earliest first."""
    runs: list[Lineage] = []
    start: Lineage | None = lineage
    while start and "params" in start:
        runs.insert(0, start)
        start = start.get("start_from")
    steps = [run["params"]["steps"] for run in runs]
    tokens = [
        run["params"]["steps"] * run["params"]["batch"] * run["params"]["length"] for run in runs
    ]
    rows = [
        (run["name"], f"{own_steps:,}", f"{own_tokens:,}", _sources_and_licences(run))
        for run, own_steps, own_tokens in zip(runs, steps, tokens, strict=True)
    ]
    rows.append(("in all", f"{sum(steps):,}", f"{sum(tokens):,}", ""))
    if start:
        name = f"{start['model']} at {start['revision']}" if start.get("model") else start["name"]
        rows.insert(0, (name, "", "", "trained elsewhere; its own licence also applies"))
    return f"\n## History\n{markdown_table(('training', 'steps', 'tokens', 'sources'), rows)}\n"


def _sources_and_licences(run: Lineage) -> str:
    sources = run["corpus"]["sources"].items()
    return ", ".join(f"{name} ({one['licence'] or 'licence not given'})" for name, one in sources)


def _credits(lineage: Lineage) -> str:
    lines = "".join(f"- {line}\n" for line in dict.fromkeys(_data(lineage)))
    return f"\n## Data\n\n{lines}\n`{LINEAGE_FILE}` has the digests, settings and versions.\n"


def _data(lineage: Lineage) -> Iterator[str]:
    """Every treebank, source and hub model behind a model."""
    if treebank := lineage.get("treebank"):
        yield f"treebank {markdown_code(treebank['name'])}: {_licence(treebank)}"
    if lineage.get("model"):
        yield f"hub model {markdown_code(lineage['model'])} at {markdown_code(lineage['revision'])}"
    for name, source in lineage.get("corpus", {}).get("sources", {}).items():
        yield f"source {markdown_code(name)}: {_licence(source)}"
    for key in filter(lineage.get, (*PARSER_INPUTS, "teacher", "parser")):
        yield from _data(lineage[key])


def _licence(data: Lineage) -> str:
    return markdown_text(data["licence"] or "licence not given")


def maker_of(stage: str) -> dict[str, Any]:
    noted = read_json(_file(stage)) if _file(stage).exists() else {}
    return dict(noted.get(MADE_WITH, FIRST_RELEASE))


def _maker_of_new_model(stage: str) -> dict[str, Any]:
    """A model's checkpoints know what trained it, over one or more sittings."""
    run = present_run(stage)
    *earlier, last = run.made_with if run and run.made_with else [made_with(kind_of(stage))]
    return {**last, **({"earlier": earlier} if earlier else {})}


def changed_libraries(params: Params) -> Iterator[str]:
    """A line for each library whose installed version did not make some output or checkpoint."""
    every = stage_names(params.model_dump())
    stages = [name for name in every if row_of(name).metrics or row_of(name).makes_model]
    makers = [(stage, maker_of(stage)) for stage in stages]
    for stage in checkpoint_roots().keys() & stages:
        if (run := present_run(stage)) and not run.finished:
            makers += [(stage, dict(maker)) for maker in run.made_with]
    users: dict[tuple[str, str, str], dict[str, None]] = {}
    for stage, maker in makers:
        for library, now in made_with(kind_of(stage))["libraries"].items():
            if (then := maker["libraries"].get(library, now)) != now:
                users.setdefault((library, now, then), {})[stage] = None
    for (library, now, then), names in users.items():
        yield f"{library} is now {now}, but {', '.join(names)} ran with {then}"


def _file(stage: str) -> Path:
    paths = row_of(stage).paths(stage.partition("@")[2])
    return paths[0] / LINEAGE_FILE if row_of(stage).makes_model else paths[-1]
