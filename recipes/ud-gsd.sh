#!/bin/sh
# Train a parser on UD Korean-GSD, and score it from gold words and from raw text.
#
#   recipes/ud-gsd.sh WORKSPACE TREEBANK [PARSER]
#
# TREEBANK is the folder that holds ko_gsd-ud-train.conllu, and its dev and test files. PARSER is
# biaffine, which takes about 5 minutes on one slow core, or xlm-roberta, which takes 45.
set -eu
if [ ! -e "$1/params.yaml" ]; then
    gumun init "$1" --profile cpu
    ln -s "$(realpath "$2")" "$1/inputs"
fi
cp "$(dirname "$0")/ud-gsd.yaml" "$1/params.yaml"
cd "$1"
gumun upgrade
dvc repro "evaluate@${3:-biaffine}"
cat "metrics/parsers/${3:-biaffine}.json"
