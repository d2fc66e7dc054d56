"""No credential is written where git would take it."""

import pytest
from building import Builder, prose
from servers import http_server

from gumun.base.errors import GumunError
from gumun.base.personal.credentials import file_name_of
from gumun.corpus.settings import Source
from gumun.corpus.sources.lock import look_for_changes, write_lock
from gumun.flows.config.settings import Download

NAMES = "pwd pw pass jwt OC userPw passcode serviceKey crtfc_key X-Amz-Signature session 비밀번호"


@pytest.mark.parametrize(
    "end",
    [
        *(f"?user=kim&{name}=SECRET" for name in [*NAMES.split(), "p"]),
        *(f"?{name}=SECRET" for name in NAMES.split()),
        ";jsessionid=SECRET",
        "#access_token=SECRET",
        "?anything=SECRETx7Qp2Lm9",
        "?next=https%3A%2F%2Fb.org%2F%3Fpwd%3DSECRET",
        "/eyJhbGciOiJIUzI1NiJ9.SECRET.c2ln/a.jsonl",
    ],
)
def test_a_location_with_a_credential_is_refused_and_not_repeated(end):
    url = f"https://example.org/a.jsonl{end}"
    for make in (Source, lambda url: Download(url=url)):
        with pytest.raises(GumunError, match=r"credentials.*\{env:NAME\}"):
            make(url)
    assert "SECRET" not in str(GumunError(f"cannot reach {url}; try again"))


@pytest.mark.parametrize(
    "url",
    [
        "https://example.org/download.do?no=7&atchFileId=FILE_000000002345&bbs=B0000123",
        "https://example.org/uc?export=download&id=1aB2cD3eF4gH5iJ6kL7mN8",
        "https://example.org/rows?author=kim&config=20231101.ko&keyword=passport",
        "https://example.org:8443/a@b/SHA256SUMS#*.gz",
        "https://kim:{env:PW}@example.org/a?user=kim&pwd={env:PW}",
        "abfss://box@account/a",
    ],
)
def test_other_locations_are_taken(url):
    assert Source(url).location == url


def locked(built, path):
    write_lock(built.lock, path)
    return path.read_text()


def test_a_variable_reaches_the_server_and_no_file_or_message(tmp_path, monkeypatch):
    with http_server() as web:
        web.files["/a.txt?user=kim&pwd=SE&CRET"] = prose(1).encode()
        sources = {"a": Source(f"{web.url}/a.txt?user=kim&pwd={{env:A_PW}}")}
        assert "variable A_PW" in look_for_changes({}, sources)[1]["a"].failure
        monkeypatch.setenv("A_PW", "SE&CRET")
        built = Builder(tmp_path).build(sources)
    assert built.texts == [prose(1)]
    assert "CRET" not in locked(built, tmp_path / "lock") + str(GumunError("at /x/SE%26CRET/y"))


def test_a_list_keeps_its_random_values_out_of_the_lock(tmp_path, monkeypatch):
    monkeypatch.setenv("A_PW", "SECRET")
    with http_server() as web:
        web.files = {
            "/a.txt?t=x7Qp2Lm9aB4": prose(1).encode(),
            "/b.txt?pw=SECRET": prose(2).encode(),
        }
        lines = f"{web.url}/a.txt?t=x7Qp2Lm9aB4\n{web.url}/b.txt?pw={{env:A_PW}}\n"
        (tmp_path / "urls.txt").write_text(lines)
        built = Builder(tmp_path).build({"a": Source(str(tmp_path / "urls.txt"))})
        web.files["/urls.txt"] = lines.encode()
        changes = look_for_changes({}, {"a": Source(f"{web.url}/urls.txt")})[1]
    assert "only a list of your own" in changes["a"].failure
    assert built.texts == sorted([prose(1), prose(2)])
    lock = locked(built, tmp_path / "lock")
    assert "x7Qp2Lm9aB4" not in lock
    assert "SECRET" not in lock


def test_a_file_is_not_named_after_the_session_that_a_redirect_added():
    assert file_name_of("/f/a.jsonl;jsessionid=A1B2.node1") == "a.jsonl"
