"""What the tests of other MPIs' programs share."""

import tempfile
import unittest
from pathlib import Path

from harness import SANITIZE, SOURCE, run

PROGRAMS = SOURCE / "tests/compat/programs"


@unittest.skipIf(SANITIZE, "these programs do not link the sanitizers")
class Workshop(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def build(self, name, *command, **options):
        done = run(*command, "-o", self.folder / name, cwd=self.folder, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return self.folder / name

    def library(self, name, source, *options):
        return self.build(name, "cc", "-shared", "-fPIC", f"-Wl,-soname,{name}", *options, "-xc", "-", input=source)
