"""Every public name, flag and param of the released manual, used as a program would.

Run in the second release's workspace, with the sample folder as its argument. A line is changed
only with a step in CHANGELOG.md that tells users what to do.
"""

import io
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from prefect.flows import load_flow_from_entrypoint
from prefect.types.entrypoint import EntrypointType

from gumun import GumunError, Morpheme, Parser, Predicate, Sentence, Span, Unpickler, Word

SAMPLE, TEXT = Path(sys.argv[1]), "나는 친구가 추천한 책을 읽었다."


def sh(*words, status=0, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == status, (words, done.stdout, done.stderr)
    return done.stdout


def gumun(line, *more, **options):
    return sh("gumun", *line.split(), *more, **options)


def the_python_interface():
    parser = Parser.load()
    [sentence] = parser.parse(TEXT)
    assert isinstance(sentence, Sentence)
    assert (sentence.text, sentence.start, sentence.end) == (TEXT, 0, len(TEXT))
    assert "읽었다" in str(sentence)
    assert sentence._repr_svg_().startswith("<svg")
    id, form, start, end, morphemes, head, label, confidence = word = sentence.words[0]
    assert word == Word(id, form, start, end, morphemes, head, label, confidence)
    assert (word.id, word.form, word.start, word.end, word.label) == (1, "나는", 0, 2, "NP_SBJ")
    assert word.head > 1
    assert 0 < word.confidence <= 1
    assert word.morphemes[0] == Morpheme(form="나", tag="NP") == ("나", "NP")
    assert list(map(len, parser.parse(["비가 온다. 춥다.", "", "간다"]))) == [2, 0, 1]
    assert len(parser.parse("비가 온다. 춥다.", split=False)) == 1
    assert len(next(parser.parse(iter([TEXT])))) == 1
    assert len(parser.parse_eojeols([["비가", "온다"]])[0].words) == 2
    try:
        Parser.load("no-such-folder")
    except GumunError:
        return
    raise AssertionError("no GumunError")


def questions_to_a_tree():
    parser = pickle.loads(pickle.dumps(Parser.load(dictionary={"갓생": "NNG"})))
    [sentence] = parser.parse("나는 친구가 추천한 새 책을 집에서 읽고 싶지 않았다.")
    book, reading = sentence.words[4], sentence.main_predicate
    assert (book.lemma, book.content, book.upos, book.parent.form) == ("책", "책", "NOUN", "읽고")
    assert book.morpheme_spans[0] == (book.start, book.start + 1)
    assert sentence.words[3] in book.children
    assert isinstance(span := book.subtree, Span)
    assert span.text == str(span) == sentence.text[span.start : span.end]
    assert (span.root, span.words[-1], span.content[-3:]) == (book, book, "새 책")
    assert sentence.root.head == 0 < sentence.confidence
    assert "새 책을" in map(str, sentence.noun_phrases)
    assert isinstance(reading, Predicate)
    assert reading == sentence.predicates[-1]
    assert (reading.lemma, reading.negated, reading.subject.text) == ("읽다", True, "나는")
    assert (reading.object.root, reading.span.text) == (book, "읽고 싶지 않았다.")
    assert (reading.complement, reading.topic, reading.modifies) == (None, None, None)
    assert list(map(str, reading.adjuncts)) == ["집에서"]
    assert reading.to_dict()["subject"].keys() >= {"text", "start", "end", "root", "root_content"}

    assert Sentence.from_dict(sentence.to_dict()) == sentence
    assert Sentence.from_conllu(sentence.to_conllu(sent_id="a", space_after=True)) == [sentence]
    assert Sentence(sentence.text, sentence.words).words[4].parent == book.parent
    assert Unpickler(io.BytesIO(pickle.dumps(sentence))).load() == sentence
    assert len(parser.parse("배송이너무늦었다", restore_spaces=True)[0].words) == 3
    assert parser.parse([None], on_error=lambda index, error: None) == [[]]


def parsing_and_scoring():
    Path("in.txt").write_bytes(TEXT.encode("cp949"))
    flags = "--encoding cp949 --lines --workers 1 --on-error record --model models/released"
    gumun(f"parse in.txt {flags} --format json --output out.jsonl")
    assert json.loads(Path("out.jsonl").read_text("utf-8")).keys() >= {"line", "sentences"}
    for kind in ("conllu", "tree", "html"):
        assert "나는" in gumun(f"parse --on-error stop --format {kind}", input=TEXT)
    flags = "--dictionary words.txt --restore-spaces --predicates --least-confident 1"
    assert json.loads(gumun(f"parse {flags}", input=TEXT))["sentences"][0]["predicates"]
    assert gumun("parse --format csv", input=TEXT).startswith("line,sentence,lemma,negated")
    gumun("convert trees -o gold.conllu --encoding utf-8 --auxiliaries")
    assert "# text = " in gumun("convert trees --no-auxiliaries")
    scores = json.loads(gumun("score gold.conllu gold.conllu --json --against gold.conllu"))
    assert scores["uas"] == scores["las"] == 100


def the_corpus_and_releases():
    Path("more.csv").write_bytes("body\n똠방각하가 오늘 아침에 우리 마을에 왔다.\n".encode("cp949"))
    flags = "--format csv --encoding cp949 --text-field body --max-bytes 9999 --restricted"
    gumun(f"source add more more.csv {flags} --licence CC0 --license CC0 --split train")
    assert "more\t" in gumun("source list")
    gumun("source remove more")
    gumun("source add web none.jsonl --subset ko --sha256", "0" * 64, status=2)
    assert "news: unchanged" in gumun("flow refresh --dry-run --source news --confirm-shrink")
    documents = [json.loads(line) for line in gumun("corpus export").splitlines()]
    assert documents[0].keys() >= {"id", "source", "text"}
    Path("passage.txt").write_text(documents[2]["text"], "utf-8")
    gumun("corpus block --text-file passage.txt --id", documents[0]["id"])
    gumun("corpus block --reason asked --text", documents[1]["text"])
    assert gumun("corpus block --site example.org --dry-run").count("members/") == 20
    gumun("corpus block --url https://example.net/post/7 --future")
    number = gumun("corpus blocked").splitlines()[-1].split("\t")[0]
    gumun(f"corpus unblock {number}")
    explained = json.loads(gumun("corpus explain --json --limit 1 --id", documents[3]["id"]))
    assert explained["verdict"] == "kept"
    assert "corpus-3" in gumun("corpus versions")
    assert "news/second.jsonl" in gumun("corpus diff corpus-2 corpus-3 --limit 0")
    gumun("corpus export --source members --version corpus-2 -o ../members.parquet")
    gumun("corpus purge")
    assert len(gumun("corpus export").splitlines()) == len(documents) - 3
    assert "release-2" in gumun("status")
    assert "--force" in gumun("flow pretrain --help")
    for command in ("flow reproduce", "schedule", "doctor", "corpus rollback"):
        gumun(f"{command} -h")
    for command in ("rollback release-1", "gc --dry-run --keep 1", "upgrade --dry-run --adopt all"):
        gumun(command)


def stored_deployments():
    from gumun.flows.runs.pretrain import pretrain
    from gumun.flows.runs.refresh import refresh
    from gumun.flows.runs.reproduce import reproduce

    pretrain.to_deployment(
        "weekly",
        cron="0 5 * * 6",
        parameters={"workspace": str(Path.cwd()), "force": True},
        work_pool_name="gumun",
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    for flow in (pretrain, refresh, reproduce):
        stored = load_flow_from_entrypoint(f"gumun.flows.runs.{flow.name}.{flow.name}")
        assert stored.fn is flow.fn
    assert refresh.parameters.properties.keys() >= {"workspace", "sources", "confirm_shrink"}


def every_param():
    corpus, trees = SAMPLE / "corpus/reviews", SAMPLE / "treebank/essays.txt"
    data = ["--corpus", corpus, "--train", trees, "--dev", trees, "--test", trees]
    for profile in ("paper", "gpu", "cpu", "sample"):
        gumun(f"init ../{profile} --profile {profile}", *data)
    gumun("init ../text --profile corpus --dictionary words.txt --corpus", corpus)
    gumun("init ../encoder --profile encoder --corpus", corpus)
    gumun("init ../taught --start-from bundled --train", trees)
    gumun("init ../hub --encoder models/released/encoders/tiny", *data)
    text = Path(__file__).with_name("params.yaml").read_text("utf-8")
    Path("../cpu/params.yaml").write_text(text.replace("SAMPLE", str(SAMPLE)), "utf-8")
    shutil.copy("words.txt", "../cpu")
    Path("../cpu/steps.py").write_text("def tidy(document):\n    return document.text\n")
    gumun("upgrade", cwd="../cpu")
    sh("dvc", "repro", "check", cwd="../cpu")
    stages = sh("dvc", "stage", "list", "--name-only", cwd="../cpu").split()
    sections = {"clean": "sources", "pretrain": "encoders", "train": "parsers", "label": "silver"}
    for stage, section in sections.items():
        assert {f"{stage}@{name}" for name in yaml.safe_load(text)[section]} <= set(stages)


gumun("upgrade")
the_python_interface()
questions_to_a_tree()
parsing_and_scoring()
the_corpus_and_releases()
stored_deployments()
every_param()
print("all ran")
