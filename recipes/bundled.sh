#!/bin/sh
# Train the parser that ships in the package, and put it there. About 2 hours on one slow core.
#
#   recipes/bundled.sh WORKSPACE DATA TRAIN TEST
#
# DATA holds the folders that the sources of bundled.yaml name. TRAIN and TEST are KLUE-DP files.
set -eu
recipes="$(cd "$(dirname "$0")" && pwd)"
if [ ! -e "$1/params.yaml" ]; then
    gumun init "$1" --profile cpu
    mkdir "$1/inputs"
    git -C "$recipes/.." archive d01ff42:parsing/storage/bundled --prefix previous/ |
        tar -x -C "$1/inputs"
    ln -s "$(realpath "$2")" "$1/inputs/data"
    ln -s "$(realpath "$3")" "$1/inputs/train.tsv"
    ln -s "$(realpath "$4")" "$1/inputs/test.tsv"
fi
cp "$recipes/bundled.yaml" "$1/params.yaml"
cd "$1"
gumun upgrade
dvc repro export@student
for file in arcs.onnx labels.onnx parser.json lineage.json; do
    cp "models/exports/student/$file" "$recipes/../parsing/storage/bundled/"
done
cat metrics/exports/student.json
echo "Now bring the scores in parsing/storage/bundled/README.md and docs/results.md up to date." >&2
