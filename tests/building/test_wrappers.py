import shlex
import unittest

from harness import BUILD, run

MPICC = BUILD / "bin/mpicc"


class Wrappers(unittest.TestCase):
    def test_show_prints_what_would_run(self):
        words = ["a b.c", '-DTEXT="$x `y` \\"', "-I/with space", ""]
        ran = run(MPICC, *words, env={"FERRY_CC": r"printf %s\n"}).stdout.splitlines()
        shown = run(MPICC, "-show", "-cc=echo", *words).stdout
        self.assertEqual(run("sh", "-c", r"printf '%s\n' " + shown).stdout.splitlines(), ["echo", *ran])
        self.assertEqual(ran[1:5], words)
        self.assertEqual(ran[-1], "-lmpi_abi")

    def test_compiling_alone_links_nothing(self):
        self.assertNotIn("-lmpi_abi", run(MPICC, "-show", "-c", "a.c").stdout)
        self.assertEqual(run(MPICC, "-v").returncode, 0)

    def test_a_chosen_compiler(self):
        for wrapper, variable in ("mpicc", "MPICH_CC"), ("mpic++", "FERRY_CXX"), ("mpif90", "OMPI_FC"):
            if (BUILD / "bin" / wrapper).exists():
                shown = run(BUILD / "bin" / wrapper, "-show", env={variable: "ccache mine"}).stdout
                self.assertEqual(shlex.split(shown)[:2], ["ccache", "mine"])

    def test_an_unknown_query_fails(self):
        self.assertNotEqual(run(MPICC, "--cray-print-opts=all").returncode, 0)
