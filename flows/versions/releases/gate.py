"""Whether the candidate is no worse than the release: a parser on dev, an encoder on the probe."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory

from gumun.base.digests import digest, file_digest
from gumun.base.files import list_files
from gumun.corpus.held_out import is_held_out, read_held_out, write_held_out
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.config.settings import ReleaseSettings
from gumun.flows.system.metrics import read_metrics
from gumun.flows.versions.releases.ledger import EncoderVerdict, ParserVerdict, Probed, Verdict
from gumun.parsing.evaluation.scores import attachment_scores
from gumun.parsing.evaluation.significance import Difference
from gumun.parsing.probe.results import Results, compare
from gumun.parsing.treebanks.reading import read_trees
from gumun.parsing.treebanks.tree import Tree

# In a parser's release, the hashes of the sentences that it learnt from. In an encoder's, what it
# got right of the probe's items.
TRAINED_ON, RESULTS = "trained-on.npy", "probe.json"


def candidate(params: Params) -> Path:
    """The selected parser or, where there is none, the encoder that is named or probes best."""
    if params.parsers:
        return layout.SELECTED_PARSER
    probed = last_probed(params)
    best = max(probed, key=lambda name: probed[name].score)
    return layout.ENCODERS / (params.select if params.select in probed else best)


def candidate_digest(params: Params) -> str:
    """Of what it computes with: not its card or its lineage."""
    files = [f for f in list_files(candidate(params)) if f.stem not in ("README", "lineage")]
    return digest(*map(file_digest, files))


def judge(params: Params, rival: str | None, tag: str) -> Verdict:
    """Score the candidate and the release `rival` on the same items. It earns `tag`, or not."""
    return (_judge_parser if params.parsers else _judge_encoder)(params, rival, tag)


@contextmanager
def evidence(params: Params) -> Iterator[Path]:
    """A folder of what the gate will need when the candidate is the rival."""
    with TemporaryDirectory() as scratch:
        if params.parsers:
            train = read_trees(layout.TREEBANK / "train.conllu")
            write_held_out((tree.text for tree in train), Path(scratch, TRAINED_ON))
        else:
            copyfile(_candidate_results(params), Path(scratch, RESULTS))
        yield Path(scratch)


def _judge_parser(params: Params, rival: str | None, tag: str) -> ParserVerdict:
    dev, rival_las = read_trees(layout.TREEBANK / "dev.conllu"), None
    has_rival = rival and not (layout.RELEASED / RESULTS).exists()
    if has_rival:
        # After a new split, the release would be scored on sentences that it was trained on.
        seen = read_held_out(layout.RELEASED / TRAINED_ON)
        if unseen := [tree for tree in dev if not is_held_out(tree.text, seen)]:
            dev, rival_las = unseen, _las(layout.RELEASED, unseen, params)
    las = _las(layout.SELECTED_PARSER, dev, params)
    is_no_worse = rival_las is not None and round(rival_las - las, 2) <= params.release.margin
    passes = is_no_worse or not has_rival
    return ParserVerdict(
        date=_now(),
        parser=read_metrics("selected")["parser"],
        digest=candidate_digest(params),
        tag=tag if passes else None,
        las=las,
        rival=rival,
        rival_las=rival_las,
        sentences=len(dev),
        probed=last_probed(params),
    )


def _judge_encoder(params: Params, rival: str | None, tag: str) -> EncoderVerdict:
    ours, theirs, lead = Results.read(_candidate_results(params)), None, None
    if rival and not (layout.RELEASED / TRAINED_ON).exists():
        theirs = Results.read(layout.RELEASED / RESULTS)
        theirs = theirs if theirs.key == ours.key else probe_folder(layout.RELEASED, params)
        lead = compare(ours, theirs).mean
    passes = not lead or _is_no_worse(lead, params.release)
    return EncoderVerdict(
        date=_now(),
        encoder=candidate(params).name,
        digest=candidate_digest(params),
        tag=tag if passes else None,
        score=ours.score,
        rival=rival,
        rival_score=theirs.score if theirs else None,
        interval=[lead.low, lead.high] if lead else None,
        probed=last_probed(params),
    )


def _is_no_worse(lead: Difference, settings: ReleaseSettings) -> bool:
    """Too few items make any loss look like noise, so noise excuses only one that must be small."""
    return lead.lead >= -settings.margin or (lead.high >= 0 and lead.low >= -settings.max_loss)


def _candidate_results(params: Params) -> Path:
    return results_file(params.probe_settings().pretrained()[candidate(params).name])


def _las(folder: Path, dev: list[Tree], params: Params) -> float:
    from gumun.parsing.storage.weights import load_parser
    from gumun.pretrain.devices import choose_device

    parser, network = load_parser(folder)
    network.to(choose_device(params.compute))
    return attachment_scores(dev, parser.reparse(dev))[1]


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def probe_folder(folder: Path, params: Params, *, random_weights: bool = False) -> Results:
    from gumun.parsing.probe.scoring import probe_encoder

    probe = params.probe_settings()
    return probe_encoder(
        folder,
        probe.task_files(),
        seed=probe.seed,
        compute=params.compute,
        dictionary=params.user_dictionary(),
        random_weights=random_weights,
    )


def results_file(name: str) -> Path:
    return layout.PROBED / f"{name}.json"


def last_probed(params: Params) -> dict[str, Probed]:
    """The scores of the encoders that the workspace pretrains."""
    names = params.probe.pretrained() if params.probe else {}
    metrics = {encoder: read_metrics(f"probe/{name}") for encoder, name in names.items()}
    return {name: Probed(m["score"], m["random"]["score"], m["key"]) for name, m in metrics.items()}
