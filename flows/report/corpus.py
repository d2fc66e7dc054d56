"""The corpus's part of the page: its sources today and over time. No restricted text is shown."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from gumun.base.personal.identifiers import mask_identifier
from gumun.corpus.blocklist.matching import Blocklist, read_blocklist
from gumun.corpus.pii.masks import conceal
from gumun.corpus.storage.decisions import Copy, Reject, read_copies, read_cuts, read_rejects
from gumun.corpus.storage.shards import read_manifests
from gumun.flows.config import layout
from gumun.flows.config.params import Params
from gumun.flows.report.charts import Chart, lay_out
from gumun.flows.report.distributions import Distributions, describe
from gumun.flows.versions.corpus.ledger import PREFIX, CorpusLedger, Version, built_figures
from gumun.flows.versions.corpus.stats import Figures, total

Sample = TypeVar("Sample", Reject, Copy)
_SAMPLES_A_REASON = 3
_VERSIONS_LISTED = 30


@dataclass(frozen=True)
class Funnel:
    """One source's documents, from those read to those kept."""

    source: str
    licence: str | None
    restricted: bool
    figures: Figures
    charts: list[Chart | None]
    cleaned: Distributions
    rejects: list[Reject]
    cuts: list[Reject]
    copies: list[Copy]


def corpus_contents(params: Params) -> dict[str, Any]:
    ledger = CorpusLedger.read()
    funnels, versions = list(_funnels(params, ledger.versions)), ledger.versions
    cut = sum((Counter(funnel.figures.cut_bytes) for funnel in funnels), Counter[str]())
    return {
        "size": total({funnel.source: funnel.figures.size for funnel in funnels}),
        "funnels": funnels,
        "rules": cut.most_common(),
        "current": ledger.current,
        "failing": ledger.failing,
        "versions": [(one, total(one.sizes)) for one in reversed(versions[-_VERSIONS_LISTED:])],
        "charts": [
            _over_time("MB kept", versions, _by_source(lambda one: one.size.text_bytes / 1e6)),
            _over_time("documents kept", versions, _by_source(lambda one: one.size.documents)),
            _over_time("% rejected", versions, _by_source(lambda f: 100 * f.rejects / f.read)),
        ],
    }


def _funnels(params: Params, versions: Sequence[Version]) -> Iterator[Funnel]:
    blocklist = read_blocklist(layout.BLOCKLIST)
    shown = {name for name, source in params.sources.items() if not source.restricted}
    later_cuts = read_cuts(layout.DEDUPLICATED)
    shards = read_manifests(layout.CLEAN)
    for name, figures in built_figures(params.sources).items():
        own = [shard for shard in shards if shard.source == name]
        rejects, cuts, copies = list[Reject](), list[Reject](), list[Copy]()
        if name in shown:
            rejects, cuts = read_rejects(layout.CLEAN / name), read_cuts(layout.CLEAN / name)
            cuts += [cut for cut in later_cuts if _source_of(cut.id) == name]
            copies = read_copies(layout.DEDUPLICATED, name)
        yield Funnel(
            source=name,
            licence=params.sources[name].licence,
            restricted=name not in shown,
            figures=figures,
            charts=_source_charts(name, versions),
            cleaned=describe(own, params.sources[name].cleaning, blocklist, name in shown),
            rejects=_some(rejects, blocklist),
            cuts=_some(cuts, blocklist),
            # The copy of a restricted document is that document's text.
            copies=_some([c for c in copies if _source_of(c.survivor_id) in shown], blocklist),
        )


def _source_charts(name: str, versions: Sequence[Version]) -> list[Chart | None]:
    def chart(title: str, values: Callable[[Figures], Mapping[str, float]]) -> Chart | None:
        own = [version for version in versions if name in version.sources]
        return _over_time(title, own, lambda version: values(version.sources[name]))

    return [
        chart("documents", lambda one: {"read": one.read, "kept": one.size.documents}),
        chart("documents dropped", lambda one: _spelt(one.lost)),
        chart("kB cut", lambda one: {r: size / 1e3 for r, size in _spelt(one.cut_bytes).items()}),
    ]


def _over_time(
    title: str, versions: Sequence[Version], values: Callable[[Version], Mapping[str, float]]
) -> Chart | None:
    if len(versions) < 2:
        return None
    rows = list(map(values, versions))
    names = dict.fromkeys(name for row in reversed(rows) for name in row)
    series = {name: [(x, row.get(name, 0)) for x, row in enumerate(rows)] for name in names}
    labels = [version.name.removeprefix(PREFIX) for version in versions]
    return lay_out(f"{title}, by version", series, labels, from_zero=True)


def _by_source(value: Callable[[Figures], float]) -> Callable[[Version], dict[str, float]]:
    return lambda version: {name: value(one) for name, one in version.sources.items()}


def _some(samples: Sequence[Sample], blocklist: Blocklist) -> list[Sample]:
    """A few of each reason. What was blocked and not yet purged is not among them."""
    ids, urls, texts = ([getattr(one, field) for one in samples] for field in ("id", "url", "text"))
    taken, chosen = Counter[str](), []
    for sample, is_blocked in zip(samples, blocklist.names(ids, urls, texts), strict=True):
        if sample.text and not is_blocked and taken[sample.reason] < _SAMPLES_A_REASON:
            taken[sample.reason] += 1
            chosen.append(_masked(sample))
    return chosen


def _masked(sample: Sample) -> Sample:
    """By today's rules, whichever cleaned the document."""
    fields = zip(sample._fields, sample, strict=True)
    values = (conceal(v) if name.endswith("text") else mask_identifier(v) for name, v in fields)
    return type(sample)(*values)


def _source_of(document_id: str) -> str:
    return document_id.partition("/")[0]


def _spelt(counts: Mapping[str, int]) -> dict[str, int]:
    return {name.replace("_", " "): count for name, count in counts.items()}
