"""Hands `gumun` and `dvc` to the fork server beside this file, where a test has asked for that."""

import os
import sys


def hand_over(address):
    import json
    import socket

    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        job = json.dumps([sys.orig_argv[1:], os.getcwd(), dict(os.environ)])  # noqa: PTH109
        socket.send_fds(server, [job.encode() + b"\n"], [0, 1, 2])
        os._exit((server.recv(1) or b"\x89")[0])


_program = " ".join(sys.orig_argv[1:4]) + " "
if any(name in _program for name in ("/gumun ", "/dvc ")):
    hand_over(os.environ["WARM_SERVER"])
