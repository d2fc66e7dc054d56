import csv
import gc
import gzip
import io
import json
import os
import shutil
import sys

import conllu
import pytest
from building import ROOT, contents, run

from gumun import Sentence
from gumun.base.errors import GumunError
from gumun.cli import main
from gumun.parsing import bulk
from gumun.parsing.storage.loading import BUNDLED

LINES = "#맛집 <script> 간다. 좋다.\n\n비가\u2028온다\n"


@pytest.fixture
def gumun(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in tmp_path. Returns its `out` and `err`."""

    def gumun(command, *, input="", status=0):
        monkeypatch.setattr(sys, "argv", ["gumun", *command.split()])
        stdin = io.TextIOWrapper(io.BytesIO(input.encode())) if isinstance(input, str) else input
        monkeypatch.setattr(sys, "stdin", stdin)
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert ended.value.code == status, printed.err
        return printed

    monkeypatch.chdir(tmp_path)
    thresholds = gc.get_threshold()
    yield gumun
    gc.set_threshold(*thresholds)


def test_conllu_from_stdin_in_any_locale():
    ascii_locale = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    sentences = conllu.parse(run("gumun", "parse", input=LINES, env=ascii_locale).stdout)
    assert [[word["form"] for word in sentence] for sentence in sentences] == [
        ["#맛집", "<script>", "간다."],
        ["좋다."],
        ["비가", "온다"],
    ]


@pytest.mark.slow
def test_each_line_gives_one_record_in_order_on_any_number_of_workers(gumun, tmp_path, monkeypatch):
    monkeypatch.setattr(bulk, "GROUP_CHARACTERS", 200)
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress((LINES * 100).encode("utf-16")))
    for workers in (1, 2):
        gumun(f"parse a.txt.gz --lines -o {workers}.jsonl --workers {workers}")
    text = (tmp_path / "2.jsonl").read_text("utf-8")
    assert text == (tmp_path / "1.jsonl").read_text("utf-8")
    records = [(r["line"], len(r["sentences"])) for r in map(json.loads, text.splitlines())]
    assert records == list(enumerate([1, 0, 1] * 100, start=1))


def test_a_worker_does_not_parse_with_a_later_release(tmp_path):
    model = shutil.copytree(BUNDLED, tmp_path / "released")

    def lines():
        shutil.copytree(model.rename(tmp_path / "previous"), model)
        yield "간다"

    with pytest.raises(GumunError, match="was replaced"):
        list(bulk.parse_lines(lines(), bulk.Job(model, "json", True), workers=2, typed=False))


@pytest.mark.parametrize("bad", [b"\xb0\xa1", "사과와 ".encode() * 300_000], ids=["cp949", "3 MB"])
def test_a_bad_line_stops_the_run_or_is_recorded(gumun, tmp_path, bad):
    (tmp_path / "a.txt").write_bytes("간다\n".encode() + bad + "\n온다".encode())
    (tmp_path / "out").write_text("earlier")
    [message] = gumun("parse a.txt -o out", status=2).err.splitlines()
    assert "a.txt, line 2" in message
    assert (tmp_path / "out").read_text() == "earlier"
    records = gumun("parse a.txt --format=json --on-error=record").out.splitlines()
    assert ["error" in json.loads(record) for record in records] == [False, True, False]


def test_html_keeps_words_as_text(gumun):
    page = gumun("parse --format html", input=LINES).out
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert page.count("<svg") == 3


def test_spaces_are_restored_at_the_user_s_own_offsets(gumun):
    text = "배송이너무늦어서화가났다.환불했다."
    written = gumun("parse --restore-spaces", input=text).out
    words = [word for sentence in Sentence.from_conllu(written) for word in sentence.words]
    assert [word.form for word in words][:3] == ["배송이", "너무", "늦어서"]
    assert "".join(text[word.start : word.end] for word in words) == text
    assert written.count("SpaceAfter=No") == len(words) - 1


def test_predicates_as_json_and_csv(gumun, tmp_path):
    (tmp_path / "words").write_text("에어팟프로", "utf-8")
    text = "나는 에어팟프로를 사지 않았다.\n=1+1\n" + "사과와 " * 2001
    flags = "--dictionary words --on-error record"
    first = json.loads(gumun(f"parse --predicates {flags}", input=text).out.splitlines()[0])
    [sentence] = first["sentences"]
    assert ["에어팟프로", "NNP"] in sentence["words"][1]["morphemes"]
    assert sentence["predicates"] == [Sentence.from_dict(sentence).main_predicate.to_dict()]
    gumun(f"parse -o out.csv {flags}", input=text)
    bought, formula, bad = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8")))
    said = [bought[key] for key in ("\ufeffline", "lemma", "negated", "subject", "object_root")]
    assert said == ["1", "사다", "true", "나는", "에어팟프로"]
    assert formula["text"] == "'=1+1"
    assert "2,001 eojeols" in bad["error"]


def test_the_least_confident_sentences_can_be_trained_on(gumun, tmp_path, trees):
    text = "".join(f"{tree.text}\n" for tree in trees[:30])
    everything = gumun("parse", input=text).out
    blocks = [f"{block}\n\n" for block in everything.split("\n\n")[:-1]]
    blocks.sort(key=lambda block: Sentence.from_conllu(block)[0].confidence)
    gumun("parse --least-confident 5 -o hard.conllu", input=text * 2)
    assert (tmp_path / "hard.conllu").read_text("utf-8") == "".join(blocks[:5])
    assert "5 converted, 0 skipped" in gumun("convert hard.conllu").err


def test_a_ud_file_is_scored_from_its_own_text(gumun, tmp_path):
    rows = [
        "1 비가 _ _ _ _ 2 nsubj _ _",
        "2 온다 _ _ _ _ 0 root _ SpaceAfter=No",
        "3 . _ _ _ _ 2 punct _ _",
    ]
    (tmp_path / "gold.conllu").write_text("\n".join(rows).replace(" ", "\t"), "utf-8")
    gumun("parse --lines -o parsed.conllu", input="비가 온다.")
    printed = gumun("score gold.conllu parsed.conllu --json")
    assert json.loads(printed.out)["words_f1"] == 40
    assert "trained on this treebank" in printed.err


def test_convert_parse_and_score(gumun, tmp_path):
    shutil.copy(ROOT / "sample/treebank/news.txt", tmp_path)
    gumun("convert news.txt -o gold.conllu")
    written = (tmp_path / "gold.conllu").read_text("utf-8")
    assert gumun("convert news.txt").out == written
    text = "\n".join(sentence.metadata["text"] for sentence in conllu.parse(written))
    gumun("parse --lines -o parsed.conllu", input=text)
    scores = json.loads(gumun("score gold.conllu parsed.conllu --json").out)
    assert 75 < scores["las"] <= scores["uas"] < 100


def test_convert_keeps_a_file_s_own_columns(gumun, tmp_path):
    rows = [
        "# sent_id = s1",
        "# text = 바람이 분다.",
        "1\t바람이\t바람\tNOUN\tncn+jcs\tCase=Nom\t2\tnsubj\t2:nsubj\tTranslit=baram-i",
        "2-3\t분다.\t_\t_\t_\t_\t_\t_\t_\t_",
        "2\t분다\t불+ㄴ다\tVERB\tpvg+ef\t_\t0\troot\t_\t_",
        "3\t.\t.\tPUNCT\tsf\t_\t2\tpunct\t_\t_",
    ]
    (tmp_path / "ud.conllu").write_bytes("\r\n".join(rows).encode("utf-8-sig"))
    assert gumun("convert ud.conllu").out == "\n".join([*rows, "", ""])


@pytest.mark.parametrize(
    "command",
    [
        "parse tb/a -o tb/a",
        "parse tb/a -o linked/../tb/a",
        "parse tb/a -o soft",
        "parse soft -o tb/a",
        "parse tb/a -o hard",
        "parse out.partial -o out",
        "parse -o soft",
        "parse outside/b --dictionary tb/a -o soft",
        "convert tb/a -o soft",
        "convert tb -o hard",
        "convert tb -o tb/all.conllu",
        "convert tb -o linked/all.conllu",
        "convert tb -o outside/all.conllu",
    ],
)
def test_an_output_over_or_among_the_inputs_is_refused(gumun, tmp_path, command):
    for name in ("tb/a", "outside/b", "out.partial"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("1\t간다\t_\t_\t_\t_\t0\tVP\t_\t_\n", "utf-8")
    for link, target in (("soft", "tb/a"), ("linked", "tb"), ("tb/more", "outside")):
        (tmp_path / link).symlink_to(tmp_path / target)
    (tmp_path / "hard").hardlink_to(tmp_path / "tb/a")
    before = contents(tmp_path)
    with (tmp_path / "tb/a").open() as stdin:
        [message] = gumun(command, input=stdin, status=2).err.splitlines()
    assert "choose another name" in message
    assert contents(tmp_path) == before


def test_stdout_that_is_appended_to_the_input_is_refused(gumun, tmp_path, monkeypatch):
    with (tmp_path / "a").open("a") as stdout, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stdout)
        assert "stdout would replace the input a" in gumun("parse a", status=2).err
    gumun(f"parse {os.devnull} -o {os.devnull}")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("parse gone.txt", "gone.txt"),
        ("parse --dictionary gone.txt", "gone.txt"),
        ("parse --predicates -o out.html", "json or csv"),
        ("parse --model .", "holds no parser"),
        ("convert .", "expected Sejong"),
        ("status", "gumun init"),
        ("corpus export", "gumun init"),
        ("init new --corpus gone", "gone does not exist"),
        ("init new --profile paper", "--train"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(gumun, tmp_path, command, cause):
    [message] = gumun(command, status=2).err.splitlines()
    assert cause in message
    assert not list(tmp_path.iterdir())
