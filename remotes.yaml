# Written by gumun from the `restricted` flags in params.yaml: where `dvc push` sends text.
# '' is the default remote, and 'local' is nowhere.
remotes:
  corpus: ''
  derived: ''
  treebank: ''
  report: ''
  tasks: ''
