"""Windows that lose a rank. KILL_RUNS in the environment sets how many seeds are tried."""

import os
import unittest

from harness import mpiexec, program

RUNS = int(os.environ.get("KILL_RUNS", "14"))
TRANSPORTS = {
    "shared memory": {},
    "a mix": {"FERRY_RANKS_PER_HOST": "2", "FERRY_INTERFACES": "lo"},
    "TCP": {"FERRY_TRANSPORTS": "tcp", "FERRY_INTERFACES": "lo"},
}


class Casualty(unittest.TestCase):
    def test_a_dead_rank_blocks_no_one(self):
        for transport, env in TRANSPORTS.items():
            for seed in range(RUNS):
                with self.subTest(transport, seed=seed):
                    result = mpiexec("--survive", "-n", 4, program("rma-casualty"), seed, env=env, timeout=20)
                    self.assertEqual((result.returncode, result.stdout), (0, "done\n" * 3), result.stderr)
