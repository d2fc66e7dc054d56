import bz2
import gzip
import hashlib
import json
import re
import time
import zlib
from collections import Counter

import pyarrow as pa
import pytest
from building import Builder, contents, prose, write_jsonl
from servers import RESET, http_server, ranged, s3_server

from gumun.base.errors import GumunError, Interrupted
from gumun.corpus.formats.reader import read_documents
from gumun.corpus.settings import Source
from gumun.corpus.sources import failures
from gumun.corpus.sources.locations import find_origin
from gumun.corpus.sources.lock import read_lock, write_lock
from gumun.corpus.sources.origin import File
from gumun.corpus.sources.store import Store
from gumun.corpus.sources.web import download
from gumun.flows.system.hub import fetch_model, pin_revision

TEXTS = sorted(prose(n) for n in range(300))
DATA = "\n\n".join(TEXTS).encode()


@pytest.fixture
def web():
    with http_server() as server:
        server.files["/a.txt"] = DATA
        yield server


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(failures, "_FIRST_PAUSE_SECONDS", 0)


def read(location, downloads, **settings):
    origin = find_origin(Source(location, document_break="blank_line", **settings))
    return [d.text for d in read_documents(origin, origin.files(), downloads, Counter())]


def downloaded(web):
    paths = sorted(path for method, path, _ in web.requests if method == "GET")
    web.requests.clear()
    return paths


def test_a_download_outlasts_errors_and_resumes_where_it_broke(tmp_path, web):
    web.failures, web.cuts = [503], [70_000]
    source = Source(f"{web.url}/a.txt", document_break="blank_line")
    assert Builder(tmp_path).build({"a": source}).texts == TEXTS
    assert web.ranges[0] is None
    assert 0 < int(web.ranges[1][6:-1]) <= 70_000


WRONG_RANGES = {
    "from the start": lambda _, data: (206, f"bytes 0-{len(data) - 1}/{len(data)}", data),
    "earlier": lambda start, data: ranged(start - 7, data),
    "later": lambda start, data: ranged(start + 7, data),
    "shorter": lambda at, data: (206, f"bytes {at}-{at + 8}/{len(data)}", data[at : at + 9]),
    "of another file": lambda start, data: ranged(start, b"x" + data),
    "not named": lambda start, data: (206, None, data[start - 7 :]),
    "called whole": lambda start, data: (200, None, data[start:]),
    "ignored": lambda _, data: ranged(0, data),
}


@pytest.mark.parametrize("fault", WRONG_RANGES)
def test_a_download_starts_again_if_another_range_comes(tmp_path, web, fault):
    web.answer = lambda start, data: (WRONG_RANGES[fault] if start else ranged)(start, data)
    web.cuts = [70_000]
    assert download(f"{web.url}/a.txt", tmp_path / "a").read_bytes() == DATA
    assert [bool(asked) for asked in web.ranges] == [False, True, False]


def test_a_part_that_was_not_asked_for_is_refused(tmp_path, web):
    web.answer = lambda _, data: ranged(7, data)
    with pytest.raises(Interrupted, match="only a part"):
        download(f"{web.url}/a.txt", tmp_path / "a")


def test_a_store_is_held_to_the_range_too(web):
    origin = Store(Source(f"{web.url}/a.txt"), None)
    file = File("a.txt", len(DATA), f"etag:{hashlib.md5(DATA).hexdigest()}")
    web.answer = lambda _, data: ranged(0, data)
    assert b"".join(origin.fetch(file, 100)) == DATA[100:]
    web.answer = lambda start, data: ranged(start and start - 7, data)
    with pytest.raises(Interrupted, match="another range"):
        list(origin.fetch(file, 100))


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr(time, "sleep", (seconds := []).append)
    return seconds


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("asked", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_long_wait_is_left_to_the_next_run(tmp_path, web, waits, status, asked):
    web.failures, web.failure_headers = [status], {"Retry-After": asked}
    with pytest.raises(Interrupted, match=f"{status}, and asks for a wait of"):
        download(f"{web.url}/a.txt", tmp_path / "a")
    assert not waits


@pytest.mark.parametrize(("asked", "seconds"), [("30", 30), ("soon", 0)])
def test_a_short_wait_is_kept_and_told(tmp_path, web, waits, capsys, asked, seconds):
    web.failures, web.failure_headers = [429], {"Retry-After": asked}
    assert download(f"{web.url}/a.txt", tmp_path / "a").read_bytes() == DATA
    assert waits == [seconds]
    assert ("429; waiting 30 s" in capsys.readouterr().err) == bool(seconds)


@pytest.fixture(params=["pin", "fetch", "dataset"])
def ask_hub(request, web, waits, tmp_path, monkeypatch):
    settings = {
        "ENDPOINT": web.url,
        "HUGGINGFACE_CO_URL_TEMPLATE": web.url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_OFFLINE": False,
        "HF_HUB_CACHE": str(tmp_path / "cache"),
    }
    for name, value in settings.items():
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
    return {
        "pin": lambda: pin_revision("me/model"),
        "fetch": lambda: fetch_model("me/model", "a" * 40, tmp_path / "model"),
        "dataset": lambda: find_origin(Source("hf://datasets/me/news")).files(),
    }[request.param]


@pytest.mark.parametrize(("status", "asked"), [(429, "3600"), (429, "1"), (503, ""), (RESET, "")])
def test_the_hub_s_trouble_may_pass_and_is_not_waited_out(web, waits, ask_hub, status, asked):
    web.failures, web.failure_headers = [status] * 99, {"Retry-After": asked} if asked else {}
    with pytest.raises(Interrupted):
        ask_hub()
    assert sum(waits) < 60


@pytest.mark.parametrize("status", [401, 403])
def test_a_gated_repository_is_a_mistake_that_names_the_token(web, ask_hub, status):
    web.failures, web.failure_headers = [status] * 99, {"X-Error-Code": "GatedRepo"}
    with pytest.raises(GumunError, match="HF_TOKEN") as failure:
        ask_hub()
    assert not isinstance(failure.value, Interrupted)
    assert "\n" not in str(failure.value)


@pytest.mark.parametrize("etags", [True, False])
def test_a_refresh_sees_whether_the_file_changed(tmp_path, web, etags):
    web.etags, sources = etags, {"a": Source(f"{web.url}/a.txt")}
    built = Builder(tmp_path).build(sources)
    web.ranges.clear()
    assert str(built.build(sources).changes["a"]) == "unchanged"
    assert bool(web.ranges) != etags
    web.files["/a.txt"] = prose(1).encode()
    assert built.build(sources).texts == [prose(1)]


def test_a_capped_source_stops_downloading(tmp_path, web):
    web.files["/a.txt"] = DATA * 100
    built = Builder(tmp_path).build({"a": Source(f"{web.url}/a.txt", max_bytes=5000)})
    assert len(built.texts) > 1
    # It takes a book's length of text to tell that a file is a dump.
    assert sum(map(len, contents(built.downloads).values())) < 10 * len(DATA)


def test_a_checksum_is_held_to(tmp_path, web):
    right = hashlib.sha256(DATA).hexdigest()
    assert download(f"{web.url}/a.txt", tmp_path / "a", sha256=right).read_bytes() == DATA
    with pytest.raises(GumunError, match=right):
        download(f"{web.url}/a.txt", tmp_path / "b", sha256="0" * 64)


@pytest.mark.slow
def test_only_a_failure_that_may_pass_is_worth_a_retry(tmp_path, web):
    with pytest.raises(GumunError, match="404") as missing:
        download(f"{web.url}/gone.txt", tmp_path / "a")
    assert not isinstance(missing.value, Interrupted)
    web.failures = [503] * 8
    with pytest.raises(Interrupted, match="503"):
        download(f"{web.url}/a.txt", tmp_path / "a")


@pytest.mark.parametrize(
    "url",
    [
        "https://me:pw@example.org/a",
        "https://example.org/a?token=1",
        "https://t0ken@example.org/a",
        "abfss://box:key@account/a",
    ],
)
def test_credentials_are_kept_out_of_locations(url):
    with pytest.raises(GumunError, match="credentials"):
        Source(url)


def test_s3_with_credentials_from_the_environment(tmp_path):
    sources = {"a": Source("s3://bucket/news/*.txt", document_break="blank_line")}
    with s3_server() as s3:
        for key, body in {"news/a.txt": DATA, "news/b.log": b"x"}.items():
            s3.put_object(Bucket="bucket", Key=key, Body=body)
        built = Builder(tmp_path).build(sources)
        assert built.texts == TEXTS
        s3.delete_object(Bucket="bucket", Key="news/a.txt")
        s3.put_object(Bucket="bucket", Key="news/c.txt", Body=prose(1).encode())
        assert built.build(sources).texts == [prose(1)]
    assert built.changes["a"].files() == ["added c.txt", "withdrawn a.txt"]
    assert "test-" not in repr(built.lock)


def test_a_dataset_is_streamed(tmp_path):
    write_jsonl(tmp_path / "set/train.jsonl", TEXTS)
    write_jsonl(tmp_path / "set/test.jsonl", [prose(-1000)])
    source = Source(str(tmp_path / "set"), format="datasets")
    assert Builder(tmp_path).build({"a": source}).texts == TEXTS


CODINGS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: pa.compress(data, "brotli", asbytes=True),
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
    "utf-8": bytes,
}


@pytest.mark.parametrize("coding", CODINGS)
def test_a_coded_answer_is_decoded_also_across_a_break(tmp_path, web, coding):
    web.files["/a.txt"] = coded = CODINGS[coding](DATA)
    web.headers["/a.txt"] = {"Content-Encoding": coding}
    assert read(f"{web.url}/a.txt", tmp_path, max_bytes=1) == TEXTS[:1]
    web.cuts = [len(coded) // 2] * 2
    assert read(f"{web.url}/a.txt", tmp_path) == TEXTS
    right = hashlib.sha256(DATA).hexdigest()
    assert download(f"{web.url}/a.txt", tmp_path / "a", sha256=right).read_bytes() == DATA


@pytest.mark.parametrize("data", [DATA, gzip.compress(DATA)], ids=["labelled", "packed twice"])
def test_a_gz_file_that_is_called_coded(tmp_path, web, data):
    web.files["/a.gz"], web.headers["/a.gz"] = gzip.compress(data), {"Content-Encoding": "gzip"}
    assert read(f"{web.url}/a.gz", tmp_path) == TEXTS


@pytest.mark.parametrize(
    "given",
    [
        'filename="../뉴스.csv.gz"'.encode().decode("latin-1"),
        "filename=%EB%89%B4%EC%8A%A4.csv.gz;",
        "filename*=UTF-8''%EB%89%B4%EC%8A%A4.csv.gz",
    ],
)
def test_a_name_given_only_in_a_header(tmp_path, web, given):
    web.files["/get.do?no=1"] = gzip.compress("내용\n비가 온다".encode())
    web.headers["/get.do?no=1"] = {"Content-Disposition": f"attachment; {given}"}
    assert find_origin(Source(f"{web.url}/get.do?no=1")).files()[0].name == "뉴스.csv.gz"
    assert read(f"{web.url}/get.do?no=1", tmp_path) == ["비가 온다"]


def test_requests_name_the_version_and_the_users_contact(tmp_path, web, monkeypatch):
    monkeypatch.setenv("GUMUN_CONTACT", "me@example.org")
    read(f"{web.url}/a.txt", tmp_path)
    [agent] = {headers["User-Agent"] for *_, headers in web.requests}
    assert re.fullmatch(r"gumun/[\d.]+ \(me@example\.org\) python-requests/[\d.]+", agent)


def test_a_container_before_an_at_sign_is_no_password():
    assert type(find_origin(Source("abfss://box@account.example/news/"))).__name__ == "Store"


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_hub_is_asked_again_for_the_named_revision(web, monkeypatch, status):
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", web.url)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    answer = json.dumps({"id": "me/news", "sha": "abc"}).encode()
    web.files["/api/datasets/me/news/revision/refs/pr/3"], web.failures = answer, [status] * 2
    origin = find_origin(Source("hf://datasets/me/news@refs/pr/3"))
    assert origin.files()[0].version == "revision:abc"
    web.failures = [status] * 50
    with pytest.raises(Interrupted, match=str(status)):
        origin.files()


@pytest.mark.parametrize(("status", "passes"), [(429, True), (503, True), (403, False)])
def test_a_busy_bucket_is_asked_again(web, monkeypatch, request, status, passes):
    from s3fs import S3FileSystem

    settings = {"ENDPOINT_URL": web.url, "ACCESS_KEY_ID": "a", "SECRET_ACCESS_KEY": "b"}
    for name, value in (settings | {"MAX_ATTEMPTS": "1", "DEFAULT_REGION": "us-east-1"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    request.addfinalizer(S3FileSystem.clear_instance_cache)
    S3FileSystem.clear_instance_cache()
    web.failures = [status] * 50
    with pytest.raises(GumunError) as failure:
        find_origin(Source("s3://bucket/a.txt")).files()
    assert isinstance(failure.value, Interrupted) == passes
    assert (len(web.requests) >= failures.ATTEMPTS) == passes


LINES = {
    "SHA256SUMS": lambda name, data: f"{hashlib.sha256(data).hexdigest()}  ./{name}",
    "news-md5sums.txt": lambda name, data: f"{hashlib.md5(data).hexdigest().upper()} *{name}",
    "CHECKSUM": lambda name, data: f"SHA512 ({name}) = {hashlib.sha512(data).hexdigest()}",
    "urls.txt": lambda name, _: name.replace(" ", "%20"),
}


def publish(web, folder, listing, files):
    web.files |= {f"{folder}/{name}": data for name, data in files.items()}
    lines = ["\ufeff# files", *(LINES[listing](*file) for file in files.items()), ""]
    web.files[f"{folder}/{listing}"] = "\r\n".join(lines).encode()


@pytest.mark.parametrize("listing", LINES)
def test_a_refresh_of_a_list_downloads_only_what_changed(tmp_path, web, listing):
    sources, texts = {"a": Source(f"{web.url}/d/{listing}#*.txt")}, [t.encode() for t in TEXTS]
    same = {"새 글.txt": texts[0], "notes.log": texts[9]}
    publish(web, "/d", listing, same | {"b.txt": texts[1], "in/c.txt": texts[2]})
    built = Builder(tmp_path).build(sources)
    assert built.texts == TEXTS[:3]
    publish(web, "/d", listing, same | {"b.txt": texts[3], "d.txt": texts[4]})
    downloaded(web)
    assert built.build(sources).texts == [TEXTS[0], TEXTS[3], TEXTS[4]]
    assert built.changes["a"].files() == ["added d.txt", "changed b.txt", "withdrawn in/c.txt"]
    assert downloaded(web) == sorted([f"/d/{listing}", "/d/b.txt", "/d/d.txt"])
    write_lock(built.lock, tmp_path / "lock")
    assert read_lock(tmp_path / "lock") == built.lock


def test_a_listed_file_is_held_to_its_checksum_and_a_list_to_its_length(tmp_path, web):
    publish(web, "", "SHA256SUMS", {"a.txt": b"other"})
    web.files["/a.txt"] = DATA
    with pytest.raises(GumunError, match=r"a\.txt has sha256"):
        read(f"{web.url}/SHA256SUMS", tmp_path)
    web.cuts = [9]
    with pytest.raises(Interrupted, match="broke off"):
        read(f"{web.url}/SHA256SUMS", tmp_path)


@pytest.mark.parametrize("etags", [True, False])
def test_a_local_list_of_urls(tmp_path, web, etags):
    web.etags, listing = etags, tmp_path / "news.urls"
    web.files |= {f"/get?no={n}": TEXTS[n].encode() for n in range(2)}
    listing.write_text("".join(f"{web.url}/get?no={n}\n" for n in (0, 1, 0)))
    assert sorted(read(str(listing), tmp_path)) == TEXTS[:2]
    for line, fault in {"a.txt": "no URL", "<html>": "neither", "http://a:b@c/": "cred"}.items():
        listing.write_text(line)
        with pytest.raises(GumunError, match=f"line 1.*{fault}"):
            read(str(listing), tmp_path)


@pytest.mark.parametrize("place", ["2026-01-01/xml/bzip2/", "latest/xml/bzip2/SHA256SUMS"])
def test_wikimedias_shards_of_the_newest_finished_export(tmp_path, web, place):
    def shard(text):
        page = "<page><ns>{}</ns><revision><text>{}</text></revision></page>"
        pages = page.format(0, text) + page.format(1, "토론")
        return bz2.compress(f"<mediawiki>{pages}</mediawiki>".encode())

    wiki = "/other/mediawiki_content_current/kowiki"
    dates = ("2025-12-01", "2026-01-01", "2026-02-01")
    web.files[f"{wiki}/"] = "".join(f'<a href="{date}/">' for date in dates).encode()
    for start, date in enumerate(dates[:2]):
        shards = {f"kowiki-{date}-p{n}p{n}.xml.bz2": shard(TEXTS[start + n]) for n in (1, 2)}
        publish(web, f"{wiki}/{date}/xml/bzip2", "SHA256SUMS", shards)
    assert read(f"{web.url}{wiki}/{place}", tmp_path) == TEXTS[2:4]
