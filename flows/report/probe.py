"""The probe's part of the page: every encoder today, and ours over the releases."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from gumun.flows.config.params import Params
from gumun.flows.report.charts import Chart, lay_out
from gumun.flows.report.tables import Table
from gumun.flows.system.metrics import read_metrics
from gumun.flows.versions.releases.gate import last_probed
from gumun.flows.versions.releases.ledger import Ledger, Probed

# What stands under a place of the chart, and the scores there.
Moment = tuple[str, Mapping[str, Probed]]
_VERDICTS_SHOWN = 30


def probe_contents(params: Params) -> dict[str, Any]:
    probe, ledger = params.probe_settings(), Ledger.read()
    scores = {name: read_metrics(f"probe/{name}") for name in probe.encoders}
    tasks, verdicts = list(probe.task_files()), ledger.verdicts[-_VERDICTS_SHOWN:]
    moments: list[Moment] = [(v.tag or "held back", v.probed) for v in verdicts if v.probed]
    if (now := last_probed(params)) and not (moments and moments[-1][1] == now):
        moments.append(("now", now))
    others = {name: one["score"] for name, one in scores.items() if "random" not in one}
    header = ("encoder", *["mean"] * (len(tasks) > 1), *tasks)
    return {
        "counts": {name: read_metrics(f"tasks/{name}") for name in tasks},
        "table": Table("probe", "The probe", header, list(_rows(scores, tasks))),
        "chart": _over_releases(moments, others),
        "items_changed": bool(_changes(moments)),
        "verdicts": [
            (v.date[:10], str(v) + "; the release now" * (bool(v.tag) and v.tag == ledger.current))
            for v in reversed(verdicts)
        ],
    }


def _rows(scores: Mapping[str, Any], tasks: Sequence[str]) -> Iterator[Sequence[str]]:
    for name, own in scores.items():
        for title, one in ((name, own), (f"{name}, random weights", own.get("random"))):
            if one:
                figures = [*[one["score"]] * (len(tasks) > 1), *map(one["tasks"].get, tasks)]
                yield (title, *(f"{figure:.2f}" for figure in figures))


def _over_releases(moments: Sequence[Moment], others: Mapping[str, float]) -> Chart | None:
    """The `others` were scored on today's items, so they are drawn only beside those."""
    series: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for place, (_, probed) in enumerate(moments):
        for name, one in probed.items():
            series[name].append((place, one.score))
            series[f"{name}, random weights"].append((place, one.random))
    changes = _changes(moments)
    for name, score in others.items():
        series[name] += [(place, score) for place in range(max(changes, default=0), len(moments))]
    labels = [label + "*" * (place in changes) for place, (label, _) in enumerate(moments)]
    chart = lay_out("probe score by release", series, labels, breaks=changes)
    return chart and replace(chart, dotted=True)


def _changes(moments: Sequence[Moment]) -> list[int]:
    """The places whose items are not those of the place before."""
    keys = [{one.key for one in probed.values()} for _, probed in moments]
    return [place for place in range(1, len(keys)) if keys[place] != keys[place - 1]]
