"""How often a teacher in int8, and each student, give the teacher's own arcs on unseen text.

    python benchmarks/parser_agreement.py TEACHER TEXT... [--students MODEL...]

Fifty dev sentences cannot tell students apart, and this needs no labels. Each TEXT is a file of
sentences, one a line, that no student learnt from. The teacher labels them in fp32 for reference.
"""

import argparse
import time
from pathlib import Path

from gumun.parsing.evaluation.scores import attachment_scores
from gumun.parsing.silver.labelling import Teacher
from gumun.parsing.storage.loading import load_predictor
from gumun.pretrain.settings import ComputeSettings

CPU = ComputeSettings(device="cpu", precision="fp32")


def label(teacher: Teacher, sentences: list[list[str]]) -> tuple[list, float]:
    start = time.process_time()
    return teacher.label(sentences), len(sentences) / (time.process_time() - start)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("teacher", type=Path)
    arguments.add_argument("texts", type=Path, nargs="+")
    arguments.add_argument("--students", type=Path, nargs="+", default=[])
    options = arguments.parse_args()
    exact, rounded = (Teacher(options.teacher, CPU, int8=int8) for int8 in (False, True))
    for file in options.texts:
        sentences = [line.split() for line in file.read_text("utf-8").splitlines()]
        (reference, slow), (trees, fast) = label(exact, sentences), label(rounded, sentences)
        print(
            f"{file.name}: {slow:.1f} sentences a CPU second in fp32, {fast / slow:.2f} times that"
        )
        print("  in int8:", *attachment_scores(reference, trees), flush=True)
        for student in options.students:
            trees = load_predictor(student).reparse(reference)
            print(f"  {student}:", *attachment_scores(reference, trees), flush=True)


if __name__ == "__main__":
    main()
