"""The Prefect server that a flow reports to. Use this before anything imports Prefect."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from gumun.base.errors import GumunError, Interrupted
from gumun.flows.config import layout
from gumun.flows.system.locks import exclusive, is_held
from gumun.flows.system.processes import tethered

# The locks of `gumun schedule`, and of whoever runs the workspace's own server.
SCHEDULE, SERVER = "schedule", "server"

_HOST = "127.0.0.1"
_START_SECONDS = 180
_QUIET = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}


@contextmanager
def open_server(port: int, *, serving: bool = False) -> Iterator[None]:
    """Point Prefect at the user's own server, at that of a running schedule, or at a new one.

    Only a server that is `serving` takes `port`, fires schedules and has a UI.
    """
    for name, value in _QUIET.items():
        os.environ.setdefault(name, value)
    if url := os.environ.get("PREFECT_API_URL") or _configured_url():
        os.environ["PREFECT_API_URL"] = url
        yield
        return
    os.environ["PREFECT_HOME"] = str(layout.PREFECT.absolute())
    if not serving and is_held(SCHEDULE) and is_held(SERVER):
        _connect(port, lambda: is_held(SERVER))
        yield
        return
    with exclusive(SERVER), _start(_claim(port if serving else 0), serving):
        yield


def _configured_url() -> str:
    """The server that the user's Prefect profile or prefect.toml names, if any.

    Prefect reads its settings once, on import, so another process is asked.
    """
    home = Path(os.environ.get("PREFECT_HOME", "~/.prefect")).expanduser()
    profiles = Path(os.environ.get("PREFECT_PROFILES_PATH", home / "profiles.toml"))
    if not any(file.exists() for file in (profiles, Path("prefect.toml"), Path(".env"))):
        return ""
    code = "from prefect.settings import PREFECT_API_URL as url; print(url.value() or '')"
    asked = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True)
    return asked.stdout.strip()


@contextmanager
def _start(port: int, serving: bool) -> Iterator[None]:
    print("Starting Prefect's server.", file=sys.stderr)
    layout.PREFECT.mkdir(parents=True, exist_ok=True)
    command = ["prefect", "server", "start", "--host", _HOST, "--port", str(port)]
    command += [] if serving else ["--no-ui", "--no-scheduler"]
    env = {
        "PREFECT_API_URL": f"http://{_HOST}:{port}/api",
        "PREFECT_UI_STATIC_DIRECTORY": str(layout.PREFECT.absolute() / "ui"),
    }
    with (
        (layout.PREFECT / "server.log").open("w", encoding="utf-8") as log,
        tethered(command, output=log, env=env) as server,
    ):
        _connect(port, lambda: server.poll() is None)
        yield


def _connect(port: int, is_alive: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not _answers(port):
        if not is_alive() or time.monotonic() > deadline:
            raise Interrupted(f"Prefect's server did not start; see {layout.PREFECT}/server.log")
        time.sleep(0.2)
    os.environ["PREFECT_API_URL"] = f"http://{_HOST}:{port}/api"
    # Or a proxy in the environment would be asked for our own server.
    for name in ("no_proxy", "NO_PROXY"):
        os.environ[name] = ",".join(filter(None, [os.environ.get(name), _HOST]))


def _answers(port: int) -> bool:
    try:
        with closing(HTTPConnection(_HOST, port, timeout=5)) as connection:
            connection.request("GET", "/api/health")
            return connection.getresponse().status == 200
    except OSError:
        return False


def _claim(port: int) -> int:
    """`port` if it is free, or for 0 any that is."""
    try:
        with socket.create_server((_HOST, port)) as probe:
            return int(probe.getsockname()[1])
    except OSError:
        raise GumunError(
            f"port {port} is taken; change schedule.port, or set PREFECT_API_URL to join its server"
        ) from None
