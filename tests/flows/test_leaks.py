"""One short sequence of benchmarks/pipeline_leaks.py, which searches by content after each step."""

import pytest
from pipeline_leaks import World


@pytest.mark.slow
def test_a_sequence_of_ordinary_commands_leaks_and_loses_nothing(tmp_path, warm):
    world = World(tmp_path)
    world.prepare(packs=False)
    for step in (
        ("push", "--all-commits"),
        ("colleague",),
        ("gc",),
        ("add", "books"),
        ("refresh",),
        ("restrict", "books"),
        ("remove", "books"),
        ("rollback", "3"),
        ("push", "--all-commits"),
        ("block", "news"),
        ("purge", "--cloud"),
        ("grow", "news"),
        ("refresh",),
    ):
        world.do(*step)
    assert not world.faults
    assert world.params()["sources"]["books"]["restricted"]
    assert all(world.seen[what] for what in ("objects of a colleague", "rollbacks", "takedowns"))
