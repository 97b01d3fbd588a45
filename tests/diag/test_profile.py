import json
import shutil
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, MPIEXEC, SANITIZE, mpiexec, program, run

HEAT = BUILD / "examples/heat"


class Profile(unittest.TestCase):
    def test_figures_are_exact_and_names_stay_text(self):
        with tempfile.TemporaryDirectory() as folder:
            named = Path(folder, 'a<!--<script>"é\udcff')
            named.symlink_to(HEAT)
            done = mpiexec("--profile", f"{folder}/p.html", "-n", 3, named, "/dev/null", 30, 10, errors="replace")
            self.assertIn("profile of 3 ranks", done.stderr)
            data, page = json.loads(Path(folder, "p.json").read_text()), Path(folder, "p.html").read_text()
        self.assertTrue(data["command"].endswith('a<!--<script>"é\ufffd'))
        self.assertEqual((page.count("<script"), page.count("<!--")), (2, 0))
        middle = data["ranks"][1]
        self.assertEqual((middle["calls"]["MPI_Isend"]["count"], middle["calls"]["MPI_Waitall"]["count"]), (20, 10))
        self.assertEqual(middle["sizes"][(30 * 8).bit_length()], 20)
        self.assertGreaterEqual(next(pair for pair in middle["sent"] if pair["to"] == 2)["bytes"], 10 * 30 * 8)

    def test_unwritable_file_is_refused_at_the_start(self):
        done = mpiexec("-n", 2, HEAT, env={"FERRY_PROFILE": "/absent/p.html"})
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("cannot write the profile to /absent/p.html", done.stderr)


@unittest.skipIf(SANITIZE, "the sanitizers do not run under other tools")
class Debuggers(unittest.TestCase):
    @unittest.skipUnless(shutil.which("gdb"), "needs gdb")
    def test_process_table(self):
        steps = ["starti", "set {int}&MPIR_being_debugged = 1", "break MPIR_Breakpoint", "continue",
                 "print (int)MPIR_proctable_size", "delete", "continue"]
        words = [word for step in steps for word in ("-ex", step)]
        done = run("gdb", "-nx", "-batch", *words, "--args", MPIEXEC, "-n", 3, program("tools-actor"))
        self.assertIn("$1 = 3", done.stdout)
        self.assertIn("exited normally", done.stdout)

    @unittest.skipUnless(shutil.which("valgrind"), "needs valgrind")
    def test_valgrind_is_silent(self):
        for options, env in [
            ([], {"FERRY_TRANSPORTS": "auto"}),
            ([], {"FERRY_TRANSPORTS": "tcp", "FERRY_INTERFACES": "lo"}),
            # Behind another command it is redirected, and glibc then keeps the stacks of threads that have ended.
            (["--show-leak-kinds=definite"], {}),
        ]:
            wrapper = ["env"] if options else []
            done = mpiexec("-n", 2, *wrapper, "valgrind", "-q", "--leak-check=full", *options, program("tools-actor"),
                           env=env)
            self.assertEqual((done.returncode, done.stderr), (0, ""))
