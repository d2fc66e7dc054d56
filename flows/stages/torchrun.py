"""Starting the ranks of a `pretrain` stage, and stopping them with a checkpoint."""

import os
import shlex
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from gumun.base.errors import Interrupted
from gumun.corpus.executors import count_cores
from gumun.flows.config import layout
from gumun.flows.system.processes import tethered
from gumun.pretrain.settings import ComputeSettings

SECONDS_TO_STOP = 900


def stop_file(encoder: str) -> Path:
    """Once it exists, the encoder's training saves a checkpoint and stops."""
    return layout.STATE / f"{encoder}.stop"


def start_ranks(encoder: str, compute: ComputeSettings) -> None:
    """Run the stage again under torchrun, once a rank, and wait for them."""
    threads = str(max(1, count_cores() // compute.processes))
    env = {
        "OMP_NUM_THREADS": threads,
        # For a signal that reaches torchrun itself. Its own 30 s may not see a step to its end.
        "TORCH_ELASTIC_SHUTDOWN_TIMEOUT": str(SECONDS_TO_STOP),
    } | os.environ
    stop = stop_file(encoder)
    stop.unlink(missing_ok=True)
    # A signal is not passed on, since srun answers SIGTERM by killing its tasks.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.touch())
    with TemporaryDirectory() as scratch:
        if compute.nodes > 1:
            meeting = [f"--rdzv-endpoint={os.path.expandvars(compute.rendezvous)}"]
        else:
            # torch's TCP store listens on every interface, so one node's ranks meet in files.
            meeting = [f"--rdzv-endpoint={scratch}/agents", "--rdzv-conf=store_type=file"]
            meeting.append("--local-addr=127.0.0.1")
            env |= {"TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1", "GUMUN_RANKS": f"{scratch}/ranks"}
            loopback = "lo" if os.uname().sysname == "Linux" else "lo0"
            env |= {"GLOO_SOCKET_IFNAME": loopback, "NCCL_SOCKET_IFNAME": loopback}
        command = [
            *shlex.split(compute.launcher),
            *("torchrun", f"--nnodes={compute.nodes}", f"--nproc-per-node={compute.processes}"),
            *("--rdzv-backend=c10d", *meeting),
            *("--no-python", "gumun", "stage", "pretrain", encoder),
        ]
        with tethered(command, env=env) as launcher, suppress(subprocess.TimeoutExpired):
            while launcher.poll() is None and not stop.exists():
                time.sleep(0.2)
            signal.signal(signal.SIGINT, signal.default_int_handler)  # A second Ctrl-C is obeyed.
            launcher.wait(SECONDS_TO_STOP)
    if launcher.returncode:
        cause = "stopped" if stop.exists() else "lost a rank, as above"
        raise Interrupted(f"pretrain@{encoder} {cause}; rerun to resume")
