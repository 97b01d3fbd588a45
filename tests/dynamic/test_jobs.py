"""Jobs that are started separately, and how the end of one touches another."""

import contextlib
import os
import subprocess
import unittest

from harness import MPIEXEC, eventually, is_alive, mpiexec, program, run

PARTY = program("dynamic-party")
SERVICE = f"test {os.getpid()}"
TCP = {"FERRY_TRANSPORTS": "tcp"}


@contextlib.contextmanager
def started(*command, env=None):
    with subprocess.Popen(command, env=os.environ | (env or {}), stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True) as job:
        try:
            yield job
        finally:
            job.kill()


class Connecting(unittest.TestCase):
    def test_clients_come_and_go(self):
        with started(MPIEXEC, "-n", "2", PARTY, "serve", SERVICE) as server:
            port = server.stdout.readline()
            for done in (
                run(PARTY, "call", port, "more"),
                mpiexec("-n", 2, PARTY, "call", port, "more", env=TCP),
                mpiexec("-n", 3, PARTY, "look-up", SERVICE, "last"),
            ):
                self.assertEqual((done.returncode, done.stderr), (0, ""))
            self.assertEqual(server.wait(60), 0)
        self.assertIn("has ended", run(PARTY, "call", port, "last").stderr)
        self.assertIn("unreachable", run(PARTY, "call", port, "last", env=TCP | {"FERRY_CONNECT_TIMEOUT": "1"}).stderr)
        self.assertIn("no port is published", run(PARTY, "look-up", SERVICE, "last").stderr)

    def test_client_dies(self):
        with started(PARTY, "serve", SERVICE, env={"FERRY_PEER_TIMEOUT": "2"}) as server:
            run(PARTY, "call", server.stdout.readline(), "crash")
            self.assertNotEqual(server.wait(60), 0)
            self.assertIn("rank 0 of another job has failed", server.stderr.read())


class Families(unittest.TestCase):
    def test_failed_children_end_their_parents(self):
        for done in run(PARTY, "parent", "abort"), mpiexec("-n", 2, PARTY, "parent", "abort"):
            self.assertNotEqual(done.returncode, 0)
            self.assertIn("MPI_Abort with code 42", done.stderr)

    def test_children_die_with_their_parent(self):
        for launcher in [], [MPIEXEC, "-n", "1"]:
            with started(*launcher, PARTY, "parent", "linger") as parent:
                pids = [int(parent.stdout.readline().split()[1]) for _ in range(2)]
            self.assertTrue(eventually(lambda: not any(map(is_alive, pids))))

    def test_children_are_waited_for(self):
        done = mpiexec("-n", 1, PARTY, "parent", "outlive")
        self.assertEqual((done.returncode, done.stdout.count("still here")), (0, 2), done.stderr)

    def test_more_greetings_than_the_kernel_carries_at_once(self):
        # The limit on descriptors under way spares a process that has these capabilities.
        plain = ["setpriv", "--bounding-set", "-sys_resource,-sys_admin"] if os.geteuid() == 0 else []
        done = run("prlimit", "--nofile=64", *plain, MPIEXEC, "-n", 8, PARTY, "crowd", "-")
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_death_of_a_child_is_survived(self):
        done = mpiexec("--survive", "-n", 2, PARTY, "parent", "survived")
        self.assertEqual(done.returncode, 0, done.stderr)
