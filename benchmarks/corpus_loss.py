"""How much Hangul the defaults take from real text, by rule, and a sample of it to read.

    python benchmarks/corpus_loss.py dev|test CORPUS GENRES REMOVED.jsonl [DATATROVE_PYTHON]

CORPUS and GENRES have a folder for each source. A hash of a file's name, or of a record's text,
puts each document in `dev`, on which the rules are tuned, or in `test`. Loss is the share of Hangul
syllables that cleaning or the cut of repeated lines removes from the text as it was read. Copies
are not counted. It is given for all rules, and for those that are not ASIDE. REMOVED.jsonl gets up
to 50 removals of each rule, drawn at random.

FineWeb 2's tokenizer is slow, so it is given a random PEER_CHARACTERS of each source.
"""

import json
import random
import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from xxhash import xxh3_64_intdigest

from gumun.base.personal.masks import MASKS
from gumun.corpus.blocklist.screen import Screen
from gumun.corpus.cleaning.build import clean_source
from gumun.corpus.cleaning.cleaner import Cleaner, Outcome
from gumun.corpus.dedup.build import deduplicate
from gumun.corpus.executors import open_executor
from gumun.corpus.formats.reader import read_documents
from gumun.corpus.settings import DedupSettings, ExecutorSettings, Source
from gumun.corpus.sources.locations import find_origin
from gumun.corpus.sources.lock import look_for_changes
from gumun.corpus.storage.decisions import iter_decisions

# Page furniture, bylines, and the sentences that an extractor left with a hole or with no sequel.
ASIDE = {"byline", "copyright", "affiliate", "signature", "boilerplate", "statute_note"}
ASIDE |= {"empty_heading", "repeated_line", "front_matter", "formula", "scrap", "lead_in"}
ACROSS = "repeated_across_documents"
TEXT_FIELDS = {"chat": "{Q,A}"}
PEER_CHARACTERS, READ_A_RULE = 150_000, 50
MASK = re.compile("|".join(map(re.escape, MASKS.values())))


def hangul(text: str) -> int:
    return sum(map(len, re.findall("[가-힣]+", MASK.sub("", text))))


def fineweb(python: str, texts: list[str]) -> list[str | None]:
    command = [python, Path(__file__).with_name("corpus_fineweb.py")]
    return json.loads(subprocess.check_output(command, input=json.dumps(texts).encode()))


def repeated_lines(sources: dict[str, Source], work: Path) -> dict[str, list[str]]:
    """By id. Lines are counted over both halves of all sources, as in one workspace."""
    lock, blocklist, cuts = look_for_changes({}, sources)[0], work / "none", defaultdict(list)
    with open_executor(ExecutorSettings(workers=1)) as pool:
        places = {"cache": work / "cache", "pool": pool}
        for name, source in sources.items():
            screen, output = Screen.read(blocklist, 1, work / "cache"), work / "clean" / name
            files = lock[name].files
            clean_source(name, source, files, output, downloads=work, screen=screen, **places)
        cleaned, output = (work / "clean").iterdir(), work / "dedup"
        deduplicate(cleaned, output, DedupSettings(), held_out=None, blocklist=blocklist, **places)
    for decision in iter_decisions(output):
        if decision.rule == ACROSS:
            cuts[decision.id].append(decision.text)
    return cuts


def clean_half(name: str, source: Source, half: str, work: Path) -> list[Outcome]:
    origin = find_origin(source)
    documents = [
        document
        for document in read_documents(origin, origin.peek(), work, Counter())
        if document.text.strip()
        and (xxh3_64_intdigest((document.id if document.unit else document.text).encode()) % 4 < 2)
        == (half == "dev")
    ]
    cleaner = Cleaner.of(name, source)
    batches = (documents[start : start + 2000] for start in range(0, len(documents), 2000))
    return [outcome for batch in batches for outcome in cleaner.clean(batch, Counter())]


def losses(outcome: Outcome, lines: list[str]) -> Counter[str]:
    """The notes of some rules hold words that stay, so those rules share the rest."""
    lost = Counter[str]()
    for rule, text in outcome.cuts:
        if rule == "markup" and text.startswith("---\n"):
            lost["front_matter"] += hangul(text)
        elif rule not in ("markup", "empty_brackets", "box_table") and not rule.startswith("mask."):
            lost[rule] += hangul(text)
    lost["markup and masks"] = max(0, hangul(outcome.read) - hangul(outcome.text) - lost.total())
    lost[ACROSS] = sum(map(hangul, lines))
    if outcome.reason:
        lost[outcome.reason] = hangul(outcome.text)
    return lost


def compare(outcomes: list[Outcome], python: str) -> str:
    chosen, room = [], PEER_CHARACTERS
    for outcome in random.Random(0).sample(outcomes, len(outcomes)):
        if room > 0 and hangul(outcome.read):
            chosen.append(outcome)
            room -= len(outcome.read)
    lost, total = Counter[str](), sum(hangul(outcome.read) for outcome in chosen)
    for outcome, reason in zip(chosen, fineweb(python, [o.read for o in chosen]), strict=True):
        lost[reason] += hangul(outcome.read) * bool(reason)
    ours = sum(losses(outcome, []).total() for outcome in chosen)
    return (
        f"  of {len(chosen):,} documents, FineWeb 2 loses {lost.total() / total:.1%}, "
        f"most as {lost.most_common(1)[0][0]}; all of our rules {ours / total:.2%}"
    )


def main(half: str, corpus: str, genres: str, output: str, python: str = "") -> None:
    folders = [folder for parent in (genres, corpus) for folder in sorted(Path(parent).glob("*/"))]
    sources = {f.name: Source(str(f), text_field=TEXT_FIELDS.get(f.name)) for f in folders}
    removed = defaultdict(list)
    with TemporaryDirectory() as work:
        across = repeated_lines(sources, Path(work))
        for name, source in sources.items():
            outcomes, lost = clean_half(name, source, half, Path(work)), Counter[str]()
            for one in outcomes:
                lost += losses(one, lines := across.get(one.id, []))
                dropped = [(one.reason, one.read)] if one.reason not in (None, "empty") else []
                for rule, text in [*one.cuts, *dropped, *((ACROSS, line) for line in lines)]:
                    removed[rule].append({"rule": rule, "id": one.id, "text": text})
            total = sum(hangul(outcome.read) for outcome in outcomes)
            real = sum(count for rule, count in lost.items() if rule not in ASIDE)
            rules = ", ".join(f"{rule} {count / total:.3%}" for rule, count in lost.most_common())
            print(f"{name}, {len(outcomes):,} documents: {real / total:.3%}", end=" ")
            print(f"({lost.total() / total:.3%} by all rules: {rules or 'none'})", flush=True)
            if python:
                print(compare(outcomes, python), flush=True)
    print("removals:", {rule: len(rows) for rule, rows in removed.items()})
    samples = (random.Random(0).sample(r, min(len(r), READ_A_RULE)) for r in removed.values())
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for rows in samples for row in rows)
    Path(output).write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
