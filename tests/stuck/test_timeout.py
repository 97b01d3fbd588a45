"""--timeout for a job that mpiexec has handed to another launcher."""

import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import MPIEXEC, mpiexec, program

SCENES = program("stuck-scenes")

# It drops Hydra's "-hosts LIST", and runs the ranks over TCP, as if each had a host of its own.
LAUNCHER = f'shift 2; FERRY_TRANSPORTS=tcp FERRY_INTERFACES=lo exec "{MPIEXEC}" "$@"'

# Here mpiexec cannot tell the ranks for its own, as if they were on other hosts. ferry-info can, but only on host b.
DISTANT_LAUNCHER = f"""case "$2 $5" in
    a:1*/ferry-info) exit 1;;
    b:1*/ferry-info) exec "$5" "$6" "far-$7";;
esac
export FERRY_LAUNCH=far-$FERRY_LAUNCH
{LAUNCHER}"""


class Timeout(unittest.TestCase):
    def with_launcher(self, script):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        launcher = Path(folder.name, "mpiexec.hydra")
        launcher.write_text(f"#!/bin/sh\n{script}\n")
        launcher.chmod(0o755)
        return {"PATH": f"{folder.name}:{os.environ['PATH']}", "FERRY_REDIRECT": "off"}

    def check_picture(self, script):
        for seconds in 1, 4, 30:  # On a slow machine, the ranks may not be waiting yet.
            done = mpiexec("--timeout", seconds, "--hosts", "a,b:2", SCENES, "first_sleeps_for_ever",
                           env=self.with_launcher(script), timeout=90)
            self.assertEqual(done.returncode, 124, done.stderr)
            if "ranks 1-2" in done.stderr:
                break
        self.assertRegex(done.stderr, "when the time ran out:\n  rank 0: busy.*\n  ranks 1-2: in MPI_Recv at stage.h")
        self.assertIn("ended the job after its timeout", done.stderr)

    def test_job_is_shown(self):
        self.check_picture(LAUNCHER)

    def test_job_is_shown_from_another_host(self):
        self.check_picture(DISTANT_LAUNCHER)

    def test_status_is_the_launchers(self):
        for script, status in ("exit 7", 7), ("kill -KILL $$", 137):
            done = mpiexec("--timeout", 50, "-H", "a", "p", env=self.with_launcher(script))
            self.assertEqual(done.returncode, status)

    def test_launcher_gets_signals_and_ends_with_mpiexec(self):
        env = os.environ | self.with_launcher("trap 'echo ended; exit 3' TERM; echo; while sleep 0.05; do :; done")
        for sent, status in (signal.SIGTERM, 3), (signal.SIGKILL, -signal.SIGKILL):
            with subprocess.Popen([MPIEXEC, "--timeout", "50", "-H", "a", "p"], env=env, stdout=subprocess.PIPE) as job:
                job.stdout.readline()
                job.send_signal(sent)
                self.assertEqual((job.stdout.read(), job.wait()), (b"ended\n", status))
