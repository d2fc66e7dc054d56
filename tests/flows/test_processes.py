import subprocess
import sys

import psutil
from building import wait_until

PARENT = """
import time
from gumun.flows.system.processes import tethered
with tethered(["sh", "-c", "sleep 300 & echo $!; wait"]):
    time.sleep(300)
"""


def test_a_grandchild_ends_even_when_the_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        grandchild = psutil.Process(int(parent.stdout.readline()))
        assert grandchild.is_running()
        parent.kill()
    assert wait_until(lambda: not grandchild.is_running() or grandchild.status() == "zombie", 20)
