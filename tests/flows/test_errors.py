"""What a failure says, and where the data that it quotes is shown."""

import os
import pickle
import sys
from contextlib import chdir

import pytest
from building import Builder, prose, write_jsonl

from gumun import cli
from gumun.base.errors import GumunError, Interrupted
from gumun.corpus.settings import ExecutorSettings, Source
from gumun.corpus.sources.lock import cover, write_lock
from gumun.flows.config import layout
from gumun.flows.config.params import load_params
from gumun.flows.config.params_snapshot import freezing_params
from gumun.flows.stages import clean, treebank

ROW = "비밀스러운 첫 줄"
PARAMS = """\
format: 1
sources: {{a: {{location: a, restricted: {0}}}}}
treebank: {{train: a, restricted: {0}}}
executor: {{workers: 1}}
"""


@pytest.fixture
def said(tmp_path, monkeypatch, capsys):
    """What `gumun` prints when `work` fails in a workspace with a CSV file that has no header."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli.gc, "set_threshold", lambda _: None)
    (tmp_path / "a").mkdir()
    (tmp_path / "a/hong@example.com_1.csv").write_text(f"1,{ROW} 010-2345-6789\n", "utf-8")
    layout.STATE.mkdir()

    def said(work, *, restricted, terminal, in_flow=False, status=2):
        layout.PARAMS.write_text(PARAMS.format(str(restricted).lower()))
        write_lock(cover({}, load_params().sources), layout.SOURCES_LOCK)
        monkeypatch.setattr(cli, "app", lambda: work(load_params()))
        monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
        with pytest.raises(SystemExit) as ended, freezing_params() if in_flow else chdir("."):
            cli.main()
        assert ended.value.code == status
        return capsys.readouterr().err

    return said


@pytest.mark.parametrize("in_flow", [True, False])
@pytest.mark.parametrize("terminal", [True, False])
@pytest.mark.parametrize("restricted", [True, False])
def test_a_first_row_is_shown_only_where_it_is_not_stored(said, restricted, terminal, in_flow):
    where = {"restricted": restricted, "terminal": terminal, "in_flow": in_flow}
    message = said(lambda params: clean.run(params, "a"), **where)
    is_shown = not in_flow and (terminal or not restricted)
    assert "gumun: source a: [이메일]_1.csv has no field" in message
    assert (f"{ROW} [전화번호]" in message, "비밀" in message) == (is_shown, is_shown)
    assert ("`gumun source check a`" in message) == (not is_shown)


def test_source_check_shows_the_rest(said):
    from gumun.commands.source import check

    assert ROW in said(lambda _: check("a"), restricted=True, terminal=True)


@pytest.mark.parametrize("terminal", [True, False])
def test_a_traceback_is_a_quote_too(said, monkeypatch, terminal):
    monkeypatch.setattr(treebank, "read_treebank", lambda *_, **__: {}[ROW])
    message = said(treebank.run, restricted=True, terminal=terminal, status=1)
    assert "the treebank: an unexpected KeyError in test_errors.py, line" in message
    assert (ROW in message) == terminal


def test_a_quote_outlasts_wrapping_and_a_worker(tmp_path):
    outer = Interrupted("outer")
    outer.__cause__ = GumunError("inner", quote=ROW)
    copy = pickle.loads(pickle.dumps(outer))
    assert (type(copy), str(copy), copy.quote) == (Interrupted, "outer", ROW)

    (tmp_path / "s.py").write_text("def f(d):\n    raise ValueError(d.text)")
    source = Source(str(write_jsonl(tmp_path / "a.jsonl", [ROW])), step=f"{tmp_path}/s.py:f")
    with pytest.raises(GumunError, match=r"line 2, failed on a/a\.jsonl#0: ValueError") as caught:
        Builder(tmp_path, ExecutorSettings(workers=2)).build({"a": source})
    assert (ROW in str(caught.value), caught.value.quote) == (False, ROW)


@pytest.mark.parametrize("code", ["import own_rules\ndef f(d):", "def f(d):\n    import own_rules"])
def test_a_step_may_import_no_module_of_the_workspace(tmp_path, monkeypatch, code):
    monkeypatch.syspath_prepend(os.fspath(tmp_path))
    (tmp_path / "own_rules.py").write_text("")
    (tmp_path / "s.py").write_text(f"import colorsys\n{code}\n    return d.text")
    source = Source(str(write_jsonl(tmp_path / "a.jsonl", [prose(1)])), step=f"{tmp_path}/s.py:f")
    for _ in range(2):
        with pytest.raises(GumunError, match=r"imports own_rules.*move that code"):
            Builder(tmp_path).build({"a": source})
