"""Running under other launchers, and handing jobs to them."""

import os
import tempfile
import unittest
from pathlib import Path

from harness import mpiexec, program, run

ACTOR = program("tools-actor")
PMIX = program("tools-pmix_launcher")
ALLOCATION = {"SLURM_JOB_NUM_NODES": "2"}


def roles(done):
    return sorted(line.partition(" in app")[0] for line in done.stdout.splitlines())


class UnderOthers(unittest.TestCase):
    PMIX_LEAKS = {"ASAN_OPTIONS": "detect_leaks=0"}

    def test_pmix(self):
        done = run(PMIX, 3, ACTOR, env=self.PMIX_LEAKS)
        self.assertEqual((done.returncode, roles(done)), (0, ["0 of 3", "1 of 3", "2 of 3"]), done.stderr)
        self.assertEqual(run(PMIX, 2, ACTOR, "abort", env=self.PMIX_LEAKS).returncode, 42)

    @unittest.skipUnless(os.geteuid() == 0, "only root can run a rank as another user")
    def test_ranks_that_cannot_share_memory(self):
        stranger = ["setpriv", "--reuid", 65534, "--inh-caps", "+dac_override", "--ambient-caps", "+dac_override"]
        done = mpiexec(ACTOR, ":", *stranger, ACTOR, ":", ACTOR, env={"ASAN_OPTIONS": "detect_leaks=0"})
        self.assertEqual((done.returncode, roles(done)), (0, ["0 of 3", "1 of 3", "2 of 3"]), done.stderr)

    def test_never_many_jobs_of_one(self):
        for variables, words in [
            ({"SLURM_STEP_NUM_TASKS": "4"}, "--mpi=pmi2"),
            ({"OMPI_COMM_WORLD_SIZE": "2"}, "OMPI_COMM_WORLD_SIZE=2"),
            ({"PMI_SIZE": "2", "PMI_RANK": "0"}, "PMI_FD"),
            ({"PMI_SIZE": "2", "PMI_RANK": "0", "PMI_FD": "99"}, "PMI_FD=99"),
            ({"PMI_PORT": "localhost:1"}, "-pmi-port"),
            ({"PMIX_NAMESPACE": "gone", "PMIX_RANK": "0"}, "PMIx"),
        ]:
            done = run(ACTOR, env=variables)
            self.assertEqual((done.returncode != 0, done.stdout), (True, ""))
            self.assertIn(words, done.stderr)

    def test_alone_where_that_is_meant(self):
        self.assertEqual(roles(run(ACTOR, env={"SLURM_NTASKS": "4", "SLURM_PROCID": "0"})), ["0 of 1"])
        self.assertEqual(roles(mpiexec("-n", 1, ACTOR, env={"SLURM_STEP_NUM_TASKS": "4"})), ["0 of 1"])

    def test_program_that_a_rank_runs(self):
        for done in mpiexec("-n", 2, ACTOR, "nest"), run(PMIX, 2, ACTOR, "nest", env=self.PMIX_LEAKS):
            self.assertEqual(roles(done), ["0 of 1", "0 of 2", "1 of 2"], done.stderr)


class HandingOver(unittest.TestCase):
    def hand_over(self, installed, *arguments, env=None):
        """Each launcher is a script that prints its command line."""
        with tempfile.TemporaryDirectory() as folder:
            for name in installed.split():
                Path(folder, name).write_text(f'#!/bin/sh\nprintf "%s|" {name} "$@"\n')
                Path(folder, name).chmod(0o755)
            return mpiexec(*arguments, env={"PATH": folder, "FERRY_REDIRECT": "off"} | (env or {}))

    def test_hydra(self):
        done = self.hand_over("srun mpiexec.hydra prterun", "--hosts", "a,b,a", "-x", "A=1 2", "--tag-output",
                              "--timeout", 50, "-wdir", "/w", "p", "$x")
        self.assertEqual(done.stdout, "mpiexec.hydra|-hosts|a:2,b:1|-prepend-rank|-genv|A|1 2|-n|3|-wdir|/w|p|$x|")

    def test_programs_are_redirected_there_too(self):
        done = self.hand_over("mpiexec.hydra", "-host", "a", "p", env={"FERRY_REDIRECT": "on"})
        self.assertIn("|-genv|LD_AUDIT|", done.stdout)

    def test_hosts_for_each_program(self):
        done = self.hand_over("mpiexec.hydra", "-host", "a", "p", ":", "-host", "b,c", "-n", 3, "q")
        self.assertEqual(done.stdout, "mpiexec.hydra|-hosts|a:1,b:2,c:1|-n|1|p|:|-n|3|q|")

    def test_prrte(self):
        done = self.hand_over("prterun", "-host", "a,b", "-ppn", 2, "-env", "A", "1", "p",
                              env={"A": "0", "B": "hidden"})
        for words in "|--host|a:2,b:2|-n|4|", "|-x|B|", "|-x|A=1|p|":
            self.assertIn(words, done.stdout)
        for words in "|-x|A|", "hidden":
            self.assertNotIn(words, done.stdout)

    def test_slurm(self):
        done = self.hand_over("srun mpiexec.hydra", "-n", 4, "-H", "a:2,b", "-x", "A=1,2", "p", env=ALLOCATION)
        self.assertRegex(done.stdout, r"^srun\|--mpi=pmi2\|.*\|--ntasks\|4\|--nodelist\|a,a,b,a\|.*\|env\|A=1,2\|p\|$")
        done = self.hand_over("srun mpiexec.hydra", "p", ":", "q", env=ALLOCATION)
        self.assertEqual(done.stdout, "mpiexec.hydra|-n|1|p|:|-n|1|q|")

    def test_refusals(self):
        for installed, arguments, words in [
            ("", ["--hosts", "a,b"], "Install the package mpich"),
            ("srun", ["--map-by", "core"], "--map-by cannot be translated"),
            ("srun", ["--via", "prrte"], "prterun is not on the PATH"),
            ("srun", ["--via", "pigeon"], '"pigeon"'),
            ("srun", ["-f", "/absent"], "cannot read the host file /absent"),
            ("srun", ["-f", "/dev/null"], "names no host"),
            ("srun", ["-f", "/dev/zero"], "must be smaller"),
        ]:
            done = self.hand_over(installed, *arguments, "p", env=ALLOCATION)
            self.assertEqual(done.returncode, 2)
            self.assertIn(words, done.stderr)

    def test_host_file(self):
        done = mpiexec("-f", "/dev/stdin", ACTOR, input="# here\r\nlocalhost slots=2\r\nlocalhost\r\n", env=ALLOCATION)
        self.assertEqual(roles(done), ["0 of 3", "1 of 3", "2 of 3"])
        done = mpiexec("-machinefile", "/dev/stdin", ACTOR, input="localhost\nlocalhost:x\n")
        self.assertIn('/dev/stdin, line 2: "x" is not a number', done.stderr)
