#!/bin/sh
# Continue multilingual BERT on statutes and court decisions, and print each source's held-out loss
# before and after. Wikipedia is not trained on, and shows what the encoder forgets.
#
#   benchmarks/pretrain_continued.sh WORKSPACE STATUTES DECISIONS WIKIPEDIA [STEPS]
#
# Apart from STEPS, the training is the `continued` preset, as `gumun init --start-from` sets it up.
set -eu
benchmarks="$(cd "$(dirname "$0")" && pwd)"
gumun init "$1" --profile encoder --corpus "$2" --corpus "$3" --corpus "$4" \
    --start-from google-bert/bert-base-multilingual-cased
cd "$1"
python - "${5:-22}" <<'PYTHON'
import sys
from pathlib import Path

import yaml

params = yaml.safe_load(Path("params.yaml").read_text("utf-8"))
*_, general = params["sources"]
params["sources"][general]["max_bytes"] = 3_000_000
params["pack"] = {"held_out_share": 0.05, "held_out_tokens": 6_000}
params["encoders"]["continued"] |= {"steps": int(sys.argv[1]), "weights": {general: 0}}
Path("params.yaml").write_text(yaml.safe_dump(params, sort_keys=False), "utf-8")
PYTHON
dvc repro pack
python "$benchmarks/pipeline_time.py" . pretrain@continued
cat metrics/pretrain/continued.json
