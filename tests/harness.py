"""What the Python tests share."""

import os
import subprocess
import time
from pathlib import Path

BUILD = Path(os.environ["TEST_BUILD"])
SOURCE = Path(__file__).resolve().parent.parent
SANITIZE = os.environ.get("TEST_SANITIZE", "")
MPIEXEC = BUILD / "bin/mpiexec"


def program(name):
    return BUILD / "tests" / name


def run(*command, env=None, timeout=60, **options):
    options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
    return subprocess.run(list(map(str, command)), env=os.environ | (env or {}), capture_output=True, text=True,
                          timeout=timeout, **options)


def mpiexec(*arguments, **options):
    return run(MPIEXEC, *arguments, **options)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return outcome
