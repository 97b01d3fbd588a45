"""A running job of traffic.c, for a test to watch and disturb."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from harness import MPIEXEC, eventually, program


class Job:
    def __init__(self, test, scene, wrappers=((), ()), **settings):
        """Each rank is started through its wrapper. `settings` are FERRY_ variables."""
        self.test, self.size = test, len(wrappers)
        folder = tempfile.TemporaryDirectory()
        test.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        command = [word for wrapper in wrappers for word in (":", *wrapper, program("net-traffic"), scene, self.folder)]
        settings = {"transports": "tcp", "interfaces": "lo", "ranks_per_host": 0} | settings
        env = os.environ | {f"FERRY_{name.upper()}": str(value) for name, value in settings.items()}
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen([MPIEXEC, *map(str, command[1:])], env=env, stdin=subprocess.DEVNULL,
                                            stdout=log, stderr=log)
        test.addCleanup(self.process.wait)
        test.addCleanup(self.process.kill)

    @property
    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def expect(self, pattern, count=1):
        found = eventually(lambda: len(re.findall(pattern, self.log)) >= count, 60)
        self.test.assertTrue(found, f"no {pattern!r} in:\n{self.log[-2000:]}")
        return re.search(pattern, self.log)

    def expect_flow(self, rounds=3):
        self.expect("round", self.log.count("round") + rounds)

    def pid(self, rank):
        return int(self.expect(rf"rank {rank} pid (\d+)\n")[1])

    def tell(self, name):
        (self.folder / name).touch()

    def go(self, *manners):
        self.expect("ready", self.size)
        for name in *manners, "go":
            self.tell(name)

    def expect_unreachable(self):
        self.test.assertNotEqual(self.process.wait(60), 0)
        self.expect("rank 0: .*rank 1 has failed: it is unreachable")

    def finish(self):
        self.tell("end")
        self.test.assertEqual(self.process.wait(60), 0, self.log[-2000:])

    def sockets(self, rank):
        """The state, port and bytes waiting to go of each of the rank's TCP sockets."""
        pid, own = self.pid(rank), set()
        for fd in Path(f"/proc/{pid}/fd").iterdir():
            try:
                own.add(os.readlink(fd))
            except FileNotFoundError:
                pass
        # A reading can skip or repeat a row while other tests open and close sockets, so several are merged.
        tables = list(Path(f"/proc/{pid}/net").glob("tcp*")) * 3
        rows = {row[9]: row for table in tables for row in map(str.split, table.read_text().splitlines())}.values()
        states = {"01": "connected", "0A": "listening"}
        return [(states.get(row[3]), int(row[1].rpartition(":")[2], 16), int(row[4].partition(":")[0], 16))
                for row in rows if f"socket:[{row[9]}]" in own]

    def ports(self, rank, state="listening"):
        return [port for its_state, port, _ in self.sockets(rank) if its_state == state]
