"""The pretrain stage on several ranks. Each takes seconds to start, so two runs show it all."""

import logging
import os
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import psutil
import pytest
import torch
from building import FP32, ROOT, editing, free_port, wait_until
from safetensors.torch import load_file

from gumun.base.checkpoints import list_runs, read_state
from gumun.base.errors import Interrupted
from gumun.flows.config import layout
from gumun.flows.config.params import load_params
from gumun.flows.stages.runner import run_stage
from gumun.flows.stages.torchrun import start_ranks, stop_file
from gumun.flows.system.metrics import read_metrics, write_metrics
from gumun.flows.workspace.init import Inputs, create_workspace
from gumun.pretrain.training.run import pretrain

ENCODER = {"embedding_width": 16, "hidden_width": 16, "generator_width": 8, "layers": 1}
ENCODER |= {"steps": 80, "batch": 7, "length": 32}
CHECKPOINTS = layout.CHECKPOINTS / "encoders/electra"
# Like srun, it fails if any task does, and answers SIGTERM by killing them all.
SRUN = """\
import signal, subprocess, sys
import psutil

def kill(*_):
    for task in psutil.Process().children(recursive=True):
        task.kill()

signal.signal(signal.SIGTERM, kill)
tasks = [subprocess.Popen(sys.argv[2:], start_new_session=True) for _ in range(int(sys.argv[1]))]
sys.exit(any([task.wait() for task in tasks]))
"""


@pytest.fixture(autouse=True)
def as_a_process_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(log := logging.getLogger("gumun"), name, getattr(log, name))
    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture
def stage(tmp_path, analyzed, vocabulary, packed):
    """Runs the stage from this process, and `meanwhile` once it has saved `step`."""
    create_workspace(tmp_path, "sample", Inputs())
    shutil.copytree(analyzed, layout.ANALYZED)
    shutil.copytree(vocabulary, layout.VOCABULARY)
    shutil.copytree(packed, layout.PACKED)
    write_metrics("vocab", {"pieces": 600})
    run_stage("lock")
    (tmp_path / "srun.py").write_text(SRUN)

    def stage(step, meanwhile, **compute):
        launcher = f"'{sys.executable}' srun.py {compute.get('nodes', 1)}"
        with editing(tmp_path) as params:
            params["encoders"]["electra"].update(ENCODER)
            params["compute"] = {"device": "cpu", "precision": "fp32", "launcher": launcher}
            params["compute"].update(checkpoint_steps=step, checkpoints_kept=99, **compute)
        ended = []

        def watch():
            wait_until(lambda: ended or checkpoint(CHECKPOINTS, step), every=0.01)
            return ended or meanwhile()

        with ThreadPoolExecutor(1) as pool:
            watched = pool.submit(watch)
            try:
                run_stage("pretrain", "electra")
            except Interrupted as error:
                ended.append(str(error))
            finally:
                ended.append("finished")
        return ended[0], watched.result()

    return stage


def checkpoint(root, step):
    return next(root.glob(f"*/step-{step:09}.pt"), None)


def weights_and_moments(root, step):
    state = read_state(checkpoint(root, step))
    return {"model": state["model"], "optimizer": state["optimizer"]}


def listen_and_terminate():
    family = psutil.Process().children(recursive=True)
    os.kill(os.getpid(), signal.SIGTERM)
    return {c.laddr.ip for p in family for c in p.net_connections() if c.status == "LISTEN"}


@pytest.mark.slow
def test_two_ranks_match_one_save_when_stopped_and_resume_exactly_on_two_nodes(
    stage, packed, tmp_path, monkeypatch, capfd
):
    ended, addresses = stage(5, listen_and_terminate, processes=2)
    assert ended == "pretrain@electra stopped; rerun to resume"
    assert addresses == {"127.0.0.1"}
    [last] = {int(step) for step in re.findall(r"stopped at step (\d+)", capfd.readouterr().err)}
    assert list_runs(CHECKPOINTS)[0].step == last > 5

    recipe, alone = load_params().encoders["electra"].recipe(), tmp_path / "alone"
    with pytest.raises(Interrupted):
        pretrain(
            *(packed, alone, alone, recipe, FP32),
            start_curves=lambda: lambda step, _: step == 4 and signal.raise_signal(signal.SIGTERM),
        )
    two, one = (weights_and_moments(root, 5) for root in (CHECKPOINTS, alone))
    torch.testing.assert_close(two["model"], one["model"], atol=2e-4, rtol=0)
    torch.testing.assert_close(two["optimizer"], one["optimizer"], atol=1e-6, rtol=1e-3)

    unbroken = weights_and_moments(CHECKPOINTS, last)
    for file in sorted(CHECKPOINTS.glob("*/step-*"))[1:]:
        file.unlink()
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("PET_LOCAL_ADDR", "127.0.0.1")
    again = partial(weights_and_moments, CHECKPOINTS, last)
    ended, resumed = stage(last, again, nodes=2, rendezvous=f"127.0.0.1:{free_port()}")
    assert ended == "finished"
    assert "resuming from step 5" in capfd.readouterr().err
    torch.testing.assert_close(resumed, unbroken, atol=0, rtol=0)

    exported = load_file(layout.ENCODERS / "electra/model.safetensors")
    trained = weights_and_moments(CHECKPOINTS, 80)["model"]
    assert exported
    assert all(trained[f"encoder.{name}"].equal(weight) for name, weight in exported.items())
    assert read_metrics("pretrain/electra")["steps"] == 80


def test_a_launcher_s_failure_is_the_stage_s():
    with pytest.raises(Interrupted, match="lost a rank"):
        start_ranks("electra", replace(FP32, processes=2, launcher="false"))


def test_the_manual_s_batch_script_waits_for_the_checkpoint_and_then_requeues(tmp_path):
    manual = (ROOT / "docs/pretraining.md").read_text("utf-8")
    [script] = re.findall(r"#!/bin/sh\n#SBATCH.*--signal=B:USR1@[^`]*", manual)
    until_asked = f"for _ in $(seq 600); do [ -e {stop_file('electra')} ] || sleep 0.05; done"
    programs = {
        "dvc": f"touch began; {until_asked}; sleep 0.2; echo saved",
        "scontrol": 'echo "$@"',
    }
    for name, body in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    layout.STATE.mkdir()
    env = {"PATH": f"{tmp_path}:{os.defpath}", "SLURM_JOB_ID": "7"}
    with subprocess.Popen(["sh", "-c", script], env=env, stdout=subprocess.PIPE) as job:
        wait_until((tmp_path / "began").exists)
        job.send_signal(signal.SIGUSR1)
        assert job.communicate()[0] == b"saved\nrequeue 7\n"
    assert stop_file("electra").exists()
