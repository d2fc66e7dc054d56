"""What the documents that cleaning kept are like: a histogram of each score, and their sites."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gumun.base.personal.identifiers import mask_identifier
from gumun.corpus.blocklist.matching import Blocklist
from gumun.corpus.settings import SCORE_COLUMNS, SCORES, Cleaning
from gumun.corpus.storage.shards import Shard

_BARS, _MOST_SITES, _MOST_SHARDS = 30, 10, 100
# The ends of each axis, which are the same for every source. Lengths are in powers of ten.
_AXES = {"characters": (0, 6), "garbled_share": (0, 0.03), "spam_score": (0, 10)}
_AXES |= {"order_score": (-1, 2), "surprise": (0, 2)}
_HOST = r"^(?:[a-z][a-z+.-]*://)?(?:[^/@]*@)?(?:www\.)?(?P<host>[^/:?#\s]+\.[^/:?#\s]+)"


class Histogram(NamedTuple):
    """Heights and places are shares of the plot. `limit` is the place of the threshold."""

    title: str
    median: str
    heights: list[float]
    counts: list[int]
    ticks: list[tuple[float, str]]
    threshold: str
    limit: float | None


@dataclass(frozen=True)
class Distributions:
    """Of so many `documents`: all of a source's, or those of evenly spaced shards."""

    documents: int
    is_sample: bool
    histograms: list[Histogram]
    sites: list[tuple[str, int]]


def describe(
    shards: Sequence[Shard], cleaning: Cleaning, blocklist: Blocklist, with_sites: bool
) -> Distributions:
    """No text is read. A shard of an earlier revision has no scores."""
    step = math.ceil(len(shards) / _MOST_SHARDS) or 1
    tables = [shard.table("url", *SCORE_COLUMNS.values()) for shard in shards[::step]]
    histograms = []
    for score, column in SCORE_COLUMNS.items():
        parts = [table[column].to_numpy() for table in tables if column in table.column_names]
        if sum(map(len, parts)):
            histograms.append(_histogram(score, np.concatenate(parts), cleaning.threshold(score)))
    sites = sum((_count_sites(table["url"]) for table in tables if with_sites), Counter[str]())
    top = sorted(sites.items(), key=lambda site: (-site[1], site[0]))[:_MOST_SITES]
    shown = [(mask_identifier(site), n) for site, n in top if not blocklist.names([""], [site])[0]]
    return Distributions(sum(map(len, tables)), step > 1, histograms, shown)


def _histogram(score: str, values: NDArray[np.float64], threshold: float | None) -> Histogram:
    low, high = _AXES.get(score, (0, 1))
    is_length = score == "characters"

    def place(value: NDArray[np.float64] | float) -> NDArray[np.float64]:
        scaled = np.log10(value) if is_length else value
        return np.asarray(np.clip((scaled - low) / (high - low), 0, 1))

    counts = np.histogram(place(values), _BARS, (0, 1))[0]
    ticks = [(share, low + share * (high - low)) for share in (0, 0.5, 1)]
    return Histogram(
        title="length in characters" if is_length else score.replace("_", " "),
        median=f"{np.median(values):,.{0 if is_length else 2}f}",
        # By the square root, so that the few documents near a threshold can be seen.
        heights=np.sqrt(counts / counts.max()).round(3).tolist(),
        counts=counts.tolist(),
        ticks=[(at, f"{10**value:,.0f}" if is_length else f"{value:g}") for at, value in ticks],
        threshold="no limit" if threshold is None else f"{SCORES[score].setting} {threshold:g}",
        limit=None if threshold is None else round(float(place(threshold)), 3),
    )


def _count_sites(urls: pa.ChunkedArray) -> Counter[str]:
    hosts = pc.struct_field(pc.extract_regex(pc.utf8_lower(urls), _HOST), "host").drop_null()
    return Counter({one["values"]: one["counts"] for one in pc.value_counts(hosts).to_pylist()})
