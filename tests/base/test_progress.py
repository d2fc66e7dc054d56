import io
import sys

import pytest

from gumun.base import progress
from gumun.base.progress import Progress, track


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def clock(monkeypatch, caplog):
    caplog.set_level("INFO", "gumun")
    monkeypatch.setattr(progress, "time", clock := Clock())
    return clock


def test_a_log_gets_a_line_each_minute_with_the_speed_of_that_minute(clock, caplog, capsys):
    with Progress("pretrain", 10_000, done=1000) as shown:
        shown.advance(0, dev_las=81.25)
        for seconds in [2] * 30 + [0.5] * 130:
            clock.now += seconds
            shown.advance(loss=4.123456)
    assert caplog.messages == [
        "pretrain: 1,030 of 10,000 steps, dev las 81.25, loss 4.123, 0.5 steps/s, 4:59:00 left",
        "pretrain: 1,150 of 10,000 steps, dev las 81.25, loss 4.123, 2 steps/s, 1:13:45 left",
    ]
    assert capsys.readouterr().err == ""


def test_items_are_counted_once_they_are_done(clock, caplog):
    for _ in track("abc", "pack", unit="shards"):
        clock.now += 40
    assert caplog.messages == ["pack: 2 of 3 shards, 0.025 shards/s, 00:40 left"]


@pytest.mark.parametrize("quiet", [False, True])
def test_a_terminal_gets_a_bar_and_no_lines(clock, caplog, monkeypatch, quiet):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with Progress("train", 2, quiet=quiet) as shown:
        clock.now += 100
        shown.advance(2, loss=0.5)
    assert ("2/2" in terminal.getvalue() and "loss 0.5" in terminal.getvalue()) != quiet
    assert not caplog.messages


def test_work_of_unknown_length_has_no_estimate(clock, caplog):
    with Progress("clean news", None, unit="documents") as shown:
        clock.now += 60
        shown.advance(120_000)
    assert caplog.messages == ["clean news: 120,000 documents, 2,000 documents/s"]
