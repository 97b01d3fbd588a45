import shutil
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, SANITIZE, SOURCE, mpiexec, run


class Installation(unittest.TestCase):
    @unittest.skipIf(SANITIZE, "mpicc does not link the sanitizers")
    def test_moved_tree_builds_and_runs_a_program(self):
        with tempfile.TemporaryDirectory() as folder:
            first, prefix, heat = Path(folder, "first"), Path(folder, "moved here"), Path(folder, "heat")
            self.assertEqual(run("cmake", "--install", BUILD, "--prefix", first).returncode, 0)
            shutil.move(first, prefix)
            built = run(prefix / "bin/mpicc", SOURCE / "examples/heat.c", "-o", heat, "-lm")
            self.assertEqual(built.returncode, 0, built.stderr)
            done = run("env", "-i", prefix / "bin/mpirun", "-n", 2, heat, f"{folder}/heat.ppm", 32, 10)
            self.assertIn("residual", done.stdout, done.stderr)

    def test_heat_gives_one_picture_on_any_number_of_ranks(self):
        with tempfile.TemporaryDirectory() as folder:
            for ranks in 1, 3:
                mpiexec("-n", ranks, BUILD / "examples/heat", f"{folder}/{ranks}.ppm", 50, 300)
            self.assertEqual(Path(folder, "1.ppm").read_bytes(), Path(folder, "3.ppm").read_bytes())

    def test_ferry_info_shows_settings(self):
        shown = run(BUILD / "bin/ferry-info", "--settings", env={"FERRY_UNEXPECTED_BUDGET": "2048 kb"}).stdout
        self.assertIn("FERRY_UNEXPECTED_BUDGET=2M\n", shown)
