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
from gumun.flows.system.locks import SCHEDULE, SERVER, exclusive, is_held
from gumun.flows.system.processes import tethered

_HOST = "127.0.0.1"
_START_SECONDS = 180
_QUIET = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}


def join_server(port: int) -> bool:
    """Point Prefect at the user's own server, or at that of a running schedule, if there is one."""
    if _join_configured():
        return True
    if not (is_held(SCHEDULE) and is_held(SERVER)):
        return False
    os.environ["PREFECT_HOME"] = str(layout.PREFECT.absolute())
    _connect(port, lambda: is_held(SERVER))
    return True


@contextmanager
def open_server(port: int) -> Iterator[None]:
    """Point Prefect at the user's own server, or else at a new one on `port`."""
    if _join_configured():
        yield
        return
    os.environ["PREFECT_HOME"] = str(layout.PREFECT.absolute())
    with exclusive(SERVER), _start(port):
        yield


def _join_configured() -> bool:
    for name, value in _QUIET.items():
        os.environ.setdefault(name, value)
    if url := os.environ.get("PREFECT_API_URL") or _configured_url():
        os.environ["PREFECT_API_URL"] = url
    return bool(url)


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
def _start(port: int) -> Iterator[None]:
    _require_free(port)
    print("Starting Prefect's server.", file=sys.stderr)
    layout.PREFECT.mkdir(parents=True, exist_ok=True)
    command = ["prefect", "server", "start", "--host", _HOST, "--port", str(port)]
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


def _require_free(port: int) -> None:
    try:
        socket.create_server((_HOST, port)).close()
    except OSError:
        raise GumunError(
            f"port {port} is taken; change schedule.port, or set PREFECT_API_URL to join its server"
        ) from None
