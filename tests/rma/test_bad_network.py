"""The exact totals and contents of the C tests, in a private network that damages packets."""

import unittest

from harness import MPIEXEC, program, run

SCRIPT = """
ip link set lo up
nft add table inet test
nft add chain inet test in '{ type filter hook input priority 0; }'
nft add rule inet test in meta l4proto tcp meta length '>' 1000 numgen inc mod 40 == 0 counter @th,6400,8 set 0x5a
nft add rule inet test in meta l4proto tcp meta length 120-400 numgen inc mod 1500 == 999 @th,320,8 set 0x5a
"$@"
nft list chain inet test in
"""

HAS_NAMESPACES = run("sh", "-c", "unshare --net nft add table inet test").returncode == 0


@unittest.skipUnless(HAS_NAMESPACES, "needs network namespaces")
class BadNetwork(unittest.TestCase):
    def test_nothing_is_lost_or_applied_twice(self):
        for name in "rma-transfers", "rma-structures":
            with self.subTest(name):
                result = run("unshare", "--net", "sh", "-ec", SCRIPT, "sh", MPIEXEC, "-n", 2, program(name),
                             env={"FERRY_TRANSPORTS": "tcp", "FERRY_INTERFACES": "lo"}, timeout=120)
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertRegex(result.stdout, "counter packets [1-9]")
