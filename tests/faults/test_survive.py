"""Jobs that lose ranks. KILL_RUNS in the environment sets how many seeds the random killings try."""

import os
import tempfile
import unittest

from harness import BUILD, mpiexec, program

RUNS = int(os.environ.get("KILL_RUNS", "15"))
TRANSPORTS = {
    "shared memory": {"FERRY_TRANSPORTS": "shm,tcp", "FERRY_INTERFACES": "lo"},
    "TCP": {"FERRY_TRANSPORTS": "tcp", "FERRY_INTERFACES": "lo"},
}


class Scenes(unittest.TestCase):
    def play(self, scene, *options, **keywords):
        return mpiexec(*options, "-n", 3, program("faults-victim"), scene, **keywords)

    def test_survivors_carry_on(self):
        for transport, env in TRANSPORTS.items():
            for scene in "transfers", "wildcards", "abort", "early", "finalize":
                with self.subTest(scene, transport=transport):
                    result = self.play(scene, "--survive", env=env)
                    self.assertEqual((result.returncode, result.stdout), (0, "done\n" * 2), result.stderr)
                    self.assertRegex(result.stderr, r"mpiexec: rank 1 .*; the others carry on")

    def test_abort_ends_only_the_members(self):
        for transport, env in TRANSPORTS.items():
            with self.subTest(transport):
                result = self.play("pair", "--survive", env=env)
                self.assertEqual((result.returncode, result.stdout), (0, "done\n"), result.stderr)

    def test_a_launcher_that_says_nothing(self):
        """The shell outlives the victim, and holds its place until the survivors have finished."""
        script = '"$0" wildcards && touch "$1/$FERRY_RANK"; until [ -e "$1/0" -a -e "$1/2" ]; do sleep 0.05; done'
        for transport, env in TRANSPORTS.items():
            with self.subTest(transport), tempfile.TemporaryDirectory() as folder:
                result = mpiexec("-n", 3, "sh", "-c", script, program("faults-victim"), folder,
                                 env=env | {"FERRY_PEER_TIMEOUT": "2"})
                self.assertEqual(result.stdout, "done\n" * 2, result.stderr)

    def test_a_death_ends_the_job_by_default(self):
        result = self.play("transfers")
        self.assertEqual((result.returncode, result.stdout), (128 + 9, ""))

    def test_a_fatal_handler_ends_the_job(self):
        result = self.play("fatal", "--survive")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("rank 1 has failed: it was killed by SIGKILL", result.stderr)

    def test_a_death_before_init_ends_the_job(self):
        result = mpiexec("--survive", program("faults-victim"), "finalize", ":", "false")
        self.assertEqual(result.returncode, 1)


class RandomKillings(unittest.TestCase):
    def check_run(self, seed, env):
        result = mpiexec("--survive", "-n", 3 + seed % 6, program("faults-massacre"), seed, env=env, timeout=30)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotIn("exited", result.stderr)
        lines = [line.split() for line in result.stdout.splitlines()]
        self.assertTrue(lines, result.stderr)
        expected = [str(len(lines)), str(sum(int(line[0]) for line in lines)), lines[0][3]]
        self.assertEqual([line[1:] for line in lines], [expected] * len(lines), result.stderr)

    def test_survivors_shrink_and_get_the_right_sum(self):
        for transport, env in TRANSPORTS.items():
            for seed in range(RUNS):
                with self.subTest(seed=seed, transport=transport):
                    self.check_run(seed, env)


class Phoenix(unittest.TestCase):
    def test_replacements_reach_the_same_answer(self):
        solver = BUILD / "examples/phoenix"
        answer = mpiexec("-n", 4, solver).stdout
        self.assertRegex(answer, r"^heat after 2000 steps: \d+")
        for transport, env in TRANSPORTS.items():
            # The second victim of the last run is itself a replacement.
            for fates in (2, 750), (0, 150), (1, 750, 3, 1450):
                with self.subTest(transport, fates=fates):
                    result = mpiexec("--survive", "-n", 4, solver, *fates, env=env)
                    self.assertEqual(result.returncode, 0, result.stderr)
                    self.assertEqual(result.stdout.count("replacing 1 of 4 ranks"), len(fates) // 2, result.stderr)
                    self.assertIn(answer, result.stdout)
