import pyarrow.parquet as pq
from building import prose
from deduplicating import Corpus, source_of

from gumun.corpus.blocklist.matching import Blocklist
from gumun.corpus.blocklist.requests import Request
from gumun.corpus.settings import Cleaning
from gumun.corpus.storage.shards import COLUMNS, read_manifest
from gumun.flows.report.distributions import describe

URLS = ["https://www.A.org/1", "http://a.org:80/2", "https://b.org?3", "https://gone.org/4", ""]


def test_a_source_is_described_by_its_scores_and_by_the_sites_that_may_be_shown(tmp_path):
    rows = [{"text": prose(n, 3 + 300 * (n == 0)), "url": url} for n, url in enumerate(URLS)]
    built = Corpus(tmp_path).build({"a": source_of(tmp_path / "a.jsonl", rows)})
    shards, blocklist = (
        read_manifest(built.clean / "a"),
        Blocklist.of([Request(sites=("gone.org",))]),
    )
    described = describe(shards, Cleaning(), blocklist, with_sites=True)
    assert described.sites == [("a.org", 2), ("b.org", 1)]
    lengths, hangul, *_, order = described.histograms
    assert ([count for count in lengths.counts if count], lengths.median) == ([4, 1], "11")
    assert (hangul.counts[-1], hangul.limit, order.limit) == (5, 0.1, None)
    assert not describe(shards, Cleaning(), blocklist, with_sites=False).sites

    for shard in shards:
        pq.write_table(shard.table(*COLUMNS), shard.path)
    assert not describe(shards, Cleaning(), blocklist, with_sites=True).histograms
