"""Runs the real `gumun` and `dvc` programs in forks of a process that has their libraries loaded.

Importing torch, transformers, DVC and gumun is most of what a small stage costs. A caller whose
path has another gumun gets that one. A fork is not its caller's child, so tests of kills and
orphans do without this.
"""

import atexit
import fcntl
import gc
import json
import os
import pkgutil
import runpy
import signal
import socket
import sys
import traceback
from importlib import import_module
from pathlib import Path

LIBRARIES = """
    dvc.cli.parser dvc.repo.index dvc.repo.reproduce dvc.repo.status dvc.stage.run dvc.parsing
    dvc.schema dvc_data.index scmrepo.git.backend.pygit2 dulwich.porcelain pygit2 networkx
    jinja2 onnx onnxruntime pyarrow.compute pyarrow.parquet pydantic.main ruamel.yaml typer tqdm
    safetensors.torch torch._dynamo torch.onnx transformers.models.auto.modeling_auto
    transformers.models.albert.modeling_albert transformers.models.electra.modeling_electra
"""
# Not the flows, since Prefect reads its settings as it is imported.
OUR_MODULES = (
    "cli",
    "flows.runs.steps",
    "flows.workspace.migrations",
    "flows.versions.lineage",
    "flows.report.contents",
)


def load_gumun():
    stages = pkgutil.iter_modules(import_module("gumun.flows.stages").__path__)
    for name in (*OUR_MODULES, *(f"flows.stages.{stage.name}" for stage in stages)):
        import_module(f"gumun.{name}")


def forget_gumun_if_shadowed(path):
    loaded = Path(sys.modules["gumun"].__file__).resolve()
    found = (Path(folder, "gumun/__init__.py") for folder in path)
    if next(filter(Path.exists, found), loaded).resolve() != loaded:
        for name in [name for name in sys.modules if name.partition(".")[0] == "gumun"]:
            del sys.modules[name]


def run(caller):
    message, streams, *_ = socket.recv_fds(caller, 1 << 20, 3)
    while not message.endswith(b"\n"):
        message += caller.recv(1 << 20)
    # SIGIO ends this process if the caller dies.
    fcntl.fcntl(caller, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(caller, fcntl.F_SETFL, os.O_ASYNC)
    arguments, folder, environment = json.loads(message)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout, sys.stderr = (open(n, "w", buffering=1, closefd=False) for n in (1, 2))  # noqa: SIM115
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:1] = path = environment["PYTHONPATH"].split(os.pathsep)
    forget_gumun_if_shadowed(path)
    try:
        sys.argv = arguments
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as stop:
        if not isinstance(stop.code, str):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    else:
        return 0
    return 1


def serve(address):
    gc.set_threshold(100_000)
    for name in LIBRARIES.split():
        import_module(name)
    load_gumun()
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(address)
        server.listen()
        while True:
            caller, _ = server.accept()
            if not os.fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                atexit._clear()
                status = run(caller)
                atexit._run_exitfuncs()
                sys.stdout.flush()
                sys.stderr.flush()
                caller.send(bytes([status % 256]))
                os._exit(0)
            caller.close()


if __name__ == "__main__":
    serve(sys.argv[1])
