#!/bin/sh
# Runs one stage of dvc.yaml, and finds gumun whether or not its environment is activated.
PATH="$PWD/.gumun/bin:$PWD/.venv/bin:$PATH"
export DO_NOT_TRACK=1
exec gumun stage "$@"
