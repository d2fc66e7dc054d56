"""Dependency treebanks: Sejong, KLUE-DP, Modu and CoNLL-U in, `Tree`s out. No torch."""
