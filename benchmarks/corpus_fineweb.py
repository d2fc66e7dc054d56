"""FineWeb 2's filters for Korean: the peer of corpus_loss.py and corpus_junk.py.

It runs in a venv with datatrove[processing], kiwipiepy<0.22 and xxhash<4. It reads a JSON list of
texts, and writes the reason for which each is dropped, or null. The filters and their thresholds
are those of fineweb-2-pipeline.py and configs/kor_Hang.yml in github.com/huggingface/fineweb-2.
Its language identifier is left out, which can only lower its loss.
"""

import json
import sys

from datatrove.data import Document
from datatrove.pipeline import filters

KOREAN = "kor_Hang"
FILTERS = [
    filters.GopherRepetitionFilter(
        language=KOREAN,
        dup_line_frac=0.374,
        top_n_grams=list(enumerate([0.282, 0.228, 0.185], 2)),
        dup_n_grams=list(enumerate([0.201, 0.184, 0.168, 0.154, 0.14, 0.127], 5)),
        **dict.fromkeys(["dup_para_frac", "dup_line_char_frac", "dup_para_char_frac"], 0),
    ),
    filters.FineWebQualityFilter(
        language=KOREAN,
        line_punct_thr=0.062,
        new_line_ratio=0.196,
        char_duplicates_ratio=0.1,
        short_line_thr=999,
    ),
    filters.GopherQualityFilter(
        language=KOREAN,
        min_avg_word_length=1,
        max_avg_word_length=6,
        max_non_alpha_words_ratio=0.791,
        min_stop_words=2,
        stop_words=[*"의다이는에을한년하은를했고가있인월로되", "에서", "으로"],
    ),
]


def reason(text: str) -> str | None:
    results = (step.filter(Document(text, "")) for step in FILTERS)
    return next((result[1] for result in results if result is not True), None)


if __name__ == "__main__":
    json.dump(list(map(reason, json.load(sys.stdin))), sys.stdout)
