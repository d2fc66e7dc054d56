"""Trying pretraining on this machine: whether it is right, what fits, and how long it takes."""

import os

# As the `gumun` command does, which `python -m` bypasses. It must be set before torch loads.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
