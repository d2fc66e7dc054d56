import json
import random
from dataclasses import asdict
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from building import Builder, contents, prose, write_jsonl
from hypothesis import given
from hypothesis import strategies as st

from gumun.base.errors import GumunError
from gumun.corpus.audit.explain import find_fates
from gumun.corpus.audit.search import find_by_id, find_by_url, find_requests
from gumun.corpus.blocklist.matching import canonical_url
from gumun.corpus.blocklist.passages import find, fingerprints
from gumun.corpus.blocklist.requests import read_requests, undo_requests
from gumun.corpus.minhash import minhash
from gumun.corpus.pii.masks import mask_table
from gumun.corpus.settings import Cleaning, DedupSettings, Source
from gumun.corpus.storage.shards import read_manifest
from gumun.corpus.takedown.block import Corpus, block, list_documents
from gumun.corpus.takedown.matches import read_matches
from gumun.corpus.takedown.purge import purge

OTHERS = [prose(n) for n in range(2, 8)]


class Desk(Builder):
    """A corpus, and the takedowns of it."""

    def __init__(self, root, **sources):
        super().__init__(root / "work")
        self.root, self.sources = root, sources
        self.put("others", OTHERS)

    def put(self, name, rows, file="a.jsonl", **settings):
        """Make these texts or records the whole of a source, and build."""
        rows = [{"text": row} if isinstance(row, str) else row for row in rows]
        lines = (json.dumps({"id": n, **row}) + "\n" for n, row in enumerate(rows))
        (path := self.root / name / file).parent.mkdir(exist_ok=True)
        path.write_text("".join(lines))
        self.sources[name] = Source(str(path), shard_bytes=5000, **settings)
        return self.build(self.sources, analyze=True)

    def block(self, **request):
        places = {"clean": self.clean, "cache": self.cache, "downloads": self.downloads}
        corpus = Corpus(**places, sources=self.sources, lock=self.lock, similarity=0.75)
        return block(self.blocklist, corpus, **request)

    def ids(self, **request):
        return [i for result in self.block(**request) for i in read_matches(result.matches, "id")]

    def purge(self):
        places = {"clean": self.clean, "cache": self.cache, "downloads": self.downloads}
        derived = [self.dedup, self.analyzed]
        return purge(self.blocklist, DedupSettings(), self.lock, derived=derived, **places)

    def rest(self):
        """What a build now keeps, beside the documents that no test blocks."""
        texts = self.build(self.sources).texts
        assert set(OTHERS) <= set(texts)
        return [text for text in texts if text not in OTHERS]

    def holds(self, text):
        """Whether any file of the corpus or its caches does."""
        for data in contents(self.root / "work").values():
            if data.startswith(b"PAR1"):
                data = str(pq.read_table(pa.BufferReader(data)).to_pydict()).encode()
            if text.encode() in data or json.dumps(text)[1:-1].encode() in data:
                return True
        return False


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


HOME = "가상로 12-3 한빛아파트 101동 1203호"
ROWS = [
    {
        "id": f"{name}@example.com",
        "url": f"https://a.org/p?tel=010-2345-678{n}&pwd=SECRET",
        "tel": f"010-2345-678{n}",
        "text": f"{prose(20 + n)} 사는 곳 {HOME}" if n < 2 else "dropped as English",
    }
    for n, name in enumerate(["hong", "kim", "lee"])
]
RAW = ("example.com", "010-2345", "SECRET", "1203호")


@pytest.mark.parametrize("masks", [True, False], ids=["masked shards", "raw shards"])
def test_a_takedown_by_a_raw_id_or_url_matches_and_stores_neither(tmp_path, masks):
    desk = Desk(tmp_path).put(
        "a", ROWS, metadata=("tel",), cleaning=Cleaning(mask_personal_data=masks)
    )
    assert not masks or not any(map(desk.holds, RAW))
    [hong] = find_by_id("hong@example.com", desk.clean)
    assert find_by_url(ROWS[0]["url"], desk.clean) == [hong]
    [fate] = find_fates([hong], desk.clean, desk.dedup)
    assert (fate.verdict, find_by_id(fate.id, desk.clean)) == ("kept", [hong])

    by_id = {"ids": ["hong@example.com"], "reason": "hong@example.com, 010-2345-6780"}
    results = [*desk.block(**by_id), *desk.block(urls=[ROWS[1]["url"]])]
    assert [[match.row for match in result.matches] for result in results] == [[0], [1]]
    shown = [asdict(fate), *(list(list_documents(result)) for result in results)]
    exported = [mask_table(shard.table()).to_pylist() for shard in read_manifest(desk.dedup)]
    assert not [raw for raw in RAW if raw in f"{shown} {exported} {desk.blocklist.read_text()}"]
    assert desk.rest() == []


def test_a_stored_request_with_a_raw_id_keeps_its_key_and_its_match(tmp_path):
    desk = Desk(tmp_path).put("a", ROWS)
    lines = [
        {"ids": ["a/a.jsonl#hong@example.com"]},
        {"urls": ["a.org/p?pwd=SECRET&tel=010-2345-6781"]},
    ]
    desk.blocklist.write_text("".join(json.dumps({"format": 2, **one}) + "\n" for one in lines))
    assert [one.key for one in read_requests(desk.blocklist).values()] == [
        "1599952a3009",
        "1737ea0c27aa",
    ]
    assert [(one.number, one.is_new) for one in desk.block(ids=["hong@example.com"])] == [
        (1, False)
    ]
    assert desk.rest() == []


@pytest.mark.parametrize("step", ["purge", "rest"])
@pytest.mark.parametrize("ending", ["", " and so on" * 90], ids=["kept", "dropped"])
def test_the_id_or_url_of_what_a_text_request_took_leads_to_that_request(desk, step, ending):
    desk.put("a", [prose(31), {"id": "gone", "url": "https://a.org/x", "text": prose(30) + ending}])
    desk.block(urls=["b.org/1"], texts=[prose(30, 12)], future=True)
    getattr(desk, step)()
    assert not find_by_id("gone", desk.clean)
    assert not [
        name for name, data in contents(desk.cache / "purged-names").items() if b"gone" in data
    ]
    for query in "gone", "a/a.jsonl#gone", "http://a.org/x/":
        assert list(find_requests(query, desk.blocklist, desk.cache)) == [2]
    assert not find_requests("a/a.jsonl#0", desk.blocklist, desk.cache)
    undo_requests(desk.blocklist, [2])
    assert not find_requests("gone", desk.blocklist, desk.cache)


@pytest.mark.parametrize(
    ("text", "as_it_was_stored"),
    [
        (
            f"{prose(40)}\n\n```py\nif a:\n\tb = 1\n```\n\n  {prose(41, 4)}\n\n  {prose(41, 4)}",
            f"{prose(40)}\nif a:\nb = 1\n{prose(41, 4)}",
        ),
        (f"{prose(42, 2)} 사는 곳 {HOME}", f"{prose(42, 2)} 사는 곳 {HOME}"),
    ],
    ids=["its layout is kept now", "its address is masked now"],
)
def test_the_signature_of_a_document_as_it_was_once_cleaned_still_blocks_it(
    desk, text, as_it_was_stored
):
    signature = minhash([as_it_was_stored]).tobytes().hex()
    desk.blocklist.write_text(json.dumps({"format": 2, "minhashes": [signature]}) + "\n")
    assert desk.put("a", [text, prose(43)]).rest() == [prose(43)]


def near_copy(text):
    characters = list(text[:-1])
    for place in random.Random(0).sample(range(len(characters)), len(text) // 100):
        characters[place] = "뷁"
    return "".join(characters)


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("https://example.org/%EA%B8%80", "HTTP://www.Example.org:80/글/#top"),
        ("https://example.org/v?id=7&p=2", "<https://m.example.org/v?p=2&utm_source=x&id=7>"),
        ("https://example.org/7?fbclid=a", "example.org/7?gclid=b&UTM_medium=c"),
        ("https://xn--3e0b707e.kr/7", "https://한국.kr/7"),
        ("https://ko.wikipedia.org/wiki/지미_카터", "ko.m.wikipedia.org/wiki/지미 카터?wprov=a"),
        ("https://ko.wikipedia.org/wiki/A_B", "ko.wikipedia.org/w/index.php?title=a+B&oldid=3"),
        ("https://ko.wikipedia.org/wiki/왜?", "ko.wikipedia.org/wiki/%EC%99%9C%3F"),
        ("https://ko.wikipedia.org/wiki?curid=5", "ko.wikipedia.org/w/index.php?curid=5"),
        ("https://blog.naver.com/a/12", "m.blog.naver.com/PostView.naver?blogId=a&logNo=12&x=1"),
    ],
)
def test_the_addresses_of_one_page_are_one(stored, asked):
    assert canonical_url(stored) == canonical_url(asked)


def test_the_addresses_of_other_pages_stay_apart():
    urls = ["a.org/v?id=1", "a.org/v?id=2", "a.org/v", "a.org/%B0%A1", "a.org/%B0%A2", "a.org/V"]
    urls += ["a.org/wiki/C%23", "a.org/wiki/C", "a.org/#/1", "a.org/#/2", "m.co.kr", "co.kr"]
    assert len(set(map(canonical_url, urls))) == len(urls)


@given(st.lists(st.sampled_from([*"/?&=#+_가a ", "%25", "%23", "%3F", "%26", "%B0", "wiki/"])))
@pytest.mark.slow
def test_a_stored_address_reads_back_as_itself(parts):
    address = canonical_url("example.org/" + "".join(parts))
    assert canonical_url(address) == address


@given(st.integers(0, 10**6), st.integers(0, 60), st.randoms(use_true_random=False))
def test_a_passage_is_found_whatever_lies_between_its_letters(seed, start, rng):
    texts = ["", prose(seed + 1), prose(seed), "."]
    letters = [letter for letter in texts[2][start : start + 40] if letter.isalpha()]
    quoted = "".join(letter + rng.choice(["", " ", "\r\n", "”", "'", "…"]) for letter in letters)
    assert find(fingerprints(quoted), texts) == [{2}]
    halves = ["".join(letters[:14]), "".join(letters[14:])]
    assert find(fingerprints(quoted), halves) == [set()]


@pytest.mark.parametrize(
    "named",
    [{"ids": ["a/a.jsonl#0"]}, {"urls": ["HTTP://www.example.org/글"]}, {"texts": [prose(1)[:60]]}],
)
def test_a_takedown_outlives_the_original_and_leaves_no_trace(desk, named):
    secret = prose(1, 100)
    desk.put("a", [{"text": secret, "url": "https://example.org/%EA%B8%80"}, prose(0)])
    assert desk.holds(secret[:7])
    assert desk.ids(**named) == ["a/a.jsonl#0"]
    written = desk.blocklist.read_bytes()
    assert desk.purge().documents == 1
    assert desk.texts == sorted([*OTHERS, prose(0)])
    assert desk.rest() == [prose(0)]
    assert not desk.holds(secret[:7])
    assert not desk.holds("a/a.jsonl#0") or "ids" in named
    assert desk.blocklist.read_bytes() == written
    assert desk.put("a", [prose(0), near_copy(secret)], "renamed.jsonl").rest() == [prose(0)]


WIKI = (
    '<doc id="{0}" url="https://ko.wikipedia.org/wiki?curid={0}" title="{1}">\n{1}\n\n{2}\n</doc>\n'
)


def put_wiki(desk, pages, **settings):
    path = desk.root / "wiki_00"
    path.write_text("".join(WIKI.format(*page) for page in pages), "utf-8")
    desk.sources["wiki"] = Source(str(path), **settings)
    return desk.build(desk.sources)


@pytest.mark.parametrize("metadata", [(), ("title",)])
def test_a_wiki_page_is_found_by_its_title_and_stays_out_when_rewritten(desk, metadata):
    put_wiki(desk, [(5, "지미 카터", prose(0)), (9, "카터", prose(1))], metadata=metadata)
    url = f"https://ko.m.wikipedia.org/wiki/{quote('지미_카터')}"
    assert desk.ids(urls=[url, "https://en.wikipedia.org/wiki/카터"]) == ["wiki/wiki_00#5"]
    put_wiki(desk, [(5, "지미 카터", prose(50)), (9, "카터", prose(1))], metadata=metadata)
    assert desk.rest() == [prose(1)]


def test_a_site_goes_with_its_subdomains_and_later_pages_but_not_its_copies_elsewhere(desk):
    urls = ["https://a.org/1", "http://blog.a.org/2", "https://nota.org/3", "https://a.org.kr/4"]
    urls += ["https://b.org/kim/5", "https://b.org/kimchi/6"]
    rows = [{"text": prose(20 + n), "url": url} for n, url in enumerate(urls)]
    desk.put("a", [*rows, {"text": prose(20), "url": "https://c.org"}])
    assert desk.ids(sites=["www.a.org/", "b.org/kim"]) == [f"a/a.jsonl#{n}" for n in (0, 1, 4)]
    desk.put("later", [{"text": prose(0), "url": "https://m.a.org/new"}, prose(1)])
    assert desk.rest() == sorted(map(prose, (1, 20, 22, 23, 25)))


@pytest.mark.parametrize("masks", [True, False])
@pytest.mark.parametrize("asked", ["홍길동 010-2345-6789", "이름: 홍길동 님, 연락처 01023456789"])
def test_a_name_is_found_beside_its_number(desk, asked, masks):
    hits = ["문의는 홍길동 010-2345-6789 로.", "홍길동 씨의 번호는 010.2345.6789 이다."]
    misses = ["홍길동은 의적이다.", "김철수 010-2345-6789", "홍길동 전화번호 아는 분?"]
    texts = [f"{prose(30 + n)}\n{line} {prose(40 + n)}" for n, line in enumerate(hits + misses)]
    desk.put("a", texts, cleaning=Cleaning(mask_personal_data=masks))
    assert desk.ids(texts=[asked]) == ["a/a.jsonl#0", "a/a.jsonl#1"]
    desk.put("later", [f"{prose(0)} 홍길동(010 2345 6789)", prose(1)])
    assert len(desk.rest()) == len(misses) + 1
    assert not desk.holds("홍길동 010") or not masks
    assert "홍길동" not in desk.blocklist.read_text("utf-8")


def test_a_number_alone_does_not_block_everyone(desk):
    desk.put("a", [f"{prose(0)} 010-1111-2222", "[전화번호]", "제 번호는 010-1111-2222"])
    assert desk.block(texts=["010-2345-6789"])[0].number is None


def test_a_passage_holds_for_later_documents_and_a_preview_writes_nothing(desk):
    passage = '그는 "내일 다시 오겠다"고 말한 뒤\n조용히 문을 닫고 나갔다.'
    asked = "그는 “내일 다시 오겠다”고\r\n말한 뒤 조용히  문을 닫고 나갔다"
    desk.put("a", [f"{prose(n)} {passage}" for n in (20, 21)])
    assert len(desk.ids(texts=[asked], dry_run=True)) == 2
    assert not desk.blocklist.exists()
    desk.block(texts=[asked], reason="court\norder")
    [request] = read_requests(desk.blocklist).values()
    assert (request.reason, request.documents, request.date[:2]) == ("court order", 2, "20")
    assert desk.put("later", [f"{passage} {prose(0)}", prose(1)]).rest() == [prose(1)]


def test_a_passage_is_found_though_a_note_of_it_is_not_in_the_corpus(desk):
    desk.put("a", [text := prose(0, 60)])
    asked = [f"{text[:20]}[3]{text[20:30]}", f"{text[:60]} 덧붙임 {text[60:130]}"]
    asked += [f"{text[:30]}(영어: James Earl Carter, Junior){text[30:60]}", text[:60] + prose(99)]
    found = [(one.in_part, len(one.matches)) for one in desk.block(texts=asked)]
    assert found == [(False, 1), (True, 1), (True, 1), (False, 0)]
    assert desk.rest() == []


def test_only_what_matches_or_is_for_the_future_is_recorded_and_only_once(desk):
    desk.put("a", [{"text": prose(0), "url": "a.org/0"}, prose(1)])
    results = desk.block(urls=["a.org/0", "a.org/9"], texts=[prose(99), OTHERS[0][:9]], ids=["x"])
    assert [result.number for result in results] == [None, 1, None, None, None]
    desk.purge()
    results = desk.block(urls=["www.a.org/0", "a.org/9"], future=True)
    assert [(result.number, result.is_new) for result in results] == [(1, False), (2, True)]

    desk.put("later", [{"text": prose(9, 100), "url": "a.org/9"}, prose(1)])
    desk.purge()
    assert desk.put("copy", [near_copy(prose(9, 100))]).rest() == [prose(1)]


def test_an_id_outlasts_a_renamed_and_rewritten_file_by_its_own_url_only(desk):
    rows = [{"text": prose(20 + n), "url": f"a.org/{min(n, 1)}"} for n in range(3)]
    desk.put("a", rows)
    with pytest.raises(GumunError, match="not unique"):
        desk.block(ids=["0"])
    desk.block(ids=["a/a.jsonl#0", "a/a.jsonl#1"])
    rows[0]["text"] = prose(0)
    assert desk.put("a", rows, "b.jsonl").rest() == [prose(22)]


def test_a_dropped_document_is_purged_from_the_records(desk):
    secret = "An English page about somebody, which cleaning drops."
    desk.put("a", [{"text": secret, "url": "a.org/en"}, prose(0)])
    assert desk.holds(secret)
    [result] = desk.block(texts=[secret[3:40]])
    assert (result.number, result.records, result.matches) == (1, 1, [])
    desk.purge()
    desk.rest()
    assert not desk.holds(secret)


def test_undoing_one_purged_request_gives_what_a_fresh_build_would(desk, tmp_path):
    desk.put("a", [prose(0), prose(20)]).put("b", [prose(1), prose(21)])
    desk.block(texts=[prose(0), prose(1)])
    desk.purge()
    undo_requests(desk.blocklist, [1])
    requests = read_requests(desk.blocklist)
    assert desk.rest() == sorted(map(prose, (0, 20, 21)))
    assert not desk.holds(prose(1)[:7])
    assert requests[1].undone
    fresh = Builder(tmp_path / "fresh")
    fresh.blocklist = desk.blocklist
    shards = (built.dedup.glob("*.parquet") for built in (desk, fresh.build(desk.sources)))
    assert len({frozenset(path.read_bytes() for path in paths) for paths in shards}) == 1


def test_a_blocklist_of_the_first_format_holds_and_keeps_its_lines(desk):
    lines = [
        '{"format": 1, "id": "a/a.jsonl#0"}',
        '{"format": 1, "url": "m.example.org/글?utm_source=x"}',
        json.dumps({"format": 1, "minhash": minhash([prose(22)]).tobytes().hex()}),
        json.dumps({"text": prose(23)}, ensure_ascii=False),
    ]
    desk.blocklist.write_text(written := "\n" + "\n".join(lines), "utf-8")
    rows = [prose(20), {"text": prose(21), "url": "https://example.org/글"}, *map(prose, (22, 23))]
    assert desk.put("a", [*rows, prose(24)]).rest() == [prose(24)]
    desk.purge()
    assert desk.blocklist.read_text("utf-8") == written
    assert desk.block(texts=[prose(24)])[0].number == 5
    assert desk.blocklist.read_text("utf-8").splitlines()[:4] == lines


@pytest.mark.parametrize(
    "line", ["https://example.org", '{"uri": "a"}', '{"url": 1}', '{"format": 2, "urls": "a.org"}']
)
def test_a_mistyped_blocklist_line_is_refused(tmp_path, line):
    (tmp_path / "blocklist.jsonl").write_text(f"\n{line}\n")
    with pytest.raises(GumunError, match="line 2"):
        Builder(tmp_path).build({"a": Source(str(write_jsonl(tmp_path / "a.jsonl", OTHERS)))})
