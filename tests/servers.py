"""An HTTP server and an S3 server, on loopback."""

import hashlib
import os
import socket
import struct
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch
from urllib.parse import unquote

# In `failures`: no answer, but a reset of the connection.
RESET = "reset"


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._head()

    def do_GET(self):
        body = self._head()
        self.server.ranges.append(self.headers["Range"])
        if self.server.cuts:
            body = body[: self.server.cuts.pop()]
        with suppress(ConnectionError):
            self.wfile.write(body)

    def _head(self):
        data = self.server.files.get(unquote(self.path))
        self.server.requests.append((self.command, unquote(self.path), self.headers))
        if data is None or self.server.failures:
            self._fail(self.server.failures.pop() if self.server.failures else 404)
            return b""
        start = int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0])
        if start >= len(data) > 0:
            self.send_error(416)
            return b""
        status, part, sent = self.server.answer(start, data)
        self.send_response(status)
        self.send_header("Content-Length", str(len(sent)))
        if part:
            self.send_header("Content-Range", part)
        if self.server.etags:
            self.send_header("ETag", f'"{hashlib.md5(data).hexdigest()}"')
        for name, value in self.server.headers.get(self.path, {}).items():
            self.send_header(name, value)
        self.end_headers()
        return sent

    def _fail(self, status):
        if status == RESET:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            return
        self.send_response(status)
        for name, value in {"Content-Length": "0", **self.server.failure_headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


def ranged(start, data):
    """The status, Content-Range and body with which a sound server answers."""
    part = f"bytes {start}-{len(data) - 1}/{len(data)}"
    return (206, part, data[start:]) if start else (200, None, data)


@contextmanager
def http_server():
    """Serves `files` and `headers` by path, after each of `failures`, and breaks off at `cuts`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.files, server.failures, server.cuts, server.ranges = {}, [], [], []
        server.headers, server.requests = {}, []
        server.failure_headers, server.answer = {}, ranged
        server.url, server.etags = f"http://127.0.0.1:{server.server_port}", True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@contextmanager
def s3_server():
    """Yields a client, with the environment set for others, and the bucket `bucket` made."""
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "test-key",
        "AWS_SECRET_ACCESS_KEY": "test-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    try:
        with patch.dict(os.environ, environment):
            client = boto3.client("s3")
            client.create_bucket(Bucket="bucket")
            yield client
    finally:
        server.stop()
