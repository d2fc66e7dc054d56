"""The Modu corpus's dependency JSON: document[].sentence[].DP[], with -1 as the root's head."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from gumun.base.errors import GumunError
from gumun.parsing.treebanks.tree import BadTree, Report, Tree, unknown_tags
from gumun.parsing.treebanks.tsv import Row, build_tree


def read_modu(lines: Iterable[str], name: str, report: Report) -> Iterator[Tree]:
    """Yield the trees of the file called `name`. A skip is placed by the sentence's number."""
    try:
        documents = json.loads("\n".join(lines))["document"]
        sentences = [sentence for document in documents for sentence in document["sentence"]]
    except json.JSONDecodeError as error:
        raise GumunError(
            f"{name}:{error.lineno}: broken JSON ({error.msg}); copy the file again"
        ) from None
    except (RecursionError, ValueError):
        raise GumunError(
            f"{name} has JSON that is too deep or too long; give Modu's dependency (DP) files"
        ) from None
    except (KeyError, TypeError):
        raise GumunError(
            f"{name} has no document[].sentence[]; give Modu's dependency (DP) files"
        ) from None
    for number, sentence in enumerate(sentences, start=1):
        with report.record(f"{name}, sentence {number}"):
            tree = build_tree(_rows(sentence), report)
            report.oddities.update(unknown_tags(tree))
            yield tree


def _rows(sentence: Any) -> list[Row]:
    try:
        return [
            Row(
                number=str(word["word_id"]),
                form=word["word_form"].strip(),
                lemmas=[],
                tags=[],
                head="0" if str(word["head"]) == "-1" else str(word["head"]),
                label=word["label"].strip(),
            )
            for word in sentence["DP"]
        ]
    except (KeyError, TypeError, AttributeError):
        raise BadTree("no DP[] with word_id, word_form, head and label") from None
