"""Two private hosts, joined by an IPv4 rail and an IPv6 one."""

import os
import subprocess
import unittest

from harness import eventually, run


@unittest.skipUnless(run("sh", "-c", "unshare --net ip link add type veth").returncode == 0, "needs network namespaces")
class TwoHosts(unittest.TestCase):
    def make_host(self):
        holder = subprocess.Popen(["unshare", "--net", "sleep", "600"])
        self.addCleanup(holder.wait)
        self.addCleanup(holder.kill)
        own = os.readlink("/proc/self/ns/net")
        self.assertTrue(eventually(lambda: os.readlink(f"/proc/{holder.pid}/ns/net") != own))
        return ["nsenter", "--net", "--target", holder.pid]

    def on(self, host, script):
        done = run(*self.hosts[host], "sh", "-ec", script)
        self.assertEqual(done.returncode, 0, done.stderr)

    def setUp(self):
        self.hosts = [self.make_host(), self.make_host()]
        for rail in "rail0", "rail1":
            self.on(0, f"ip link add {rail} type veth peer name {rail} netns {self.hosts[1][-1]}")
        for host in 0, 1:
            self.on(host, f"""ip link add docker0 type veth; ip address add 172.17.0.1/16 dev docker0
                              ip address add 10.9.0.{host + 1}/24 dev rail0
                              ip address add fd09::{host + 1}/64 dev rail1 nodad ||
                                  ip address add 10.9.1.{host + 1}/24 dev rail1
                              for name in lo docker0 veth0 rail0 rail1; do ip link set $name up; done""")
        # The kernel takes up to a second to notice a carrier. Until then packets are lost, and libfabric sees no rail.
        for host in self.hosts:
            self.assertTrue(eventually(lambda: run(*host, "ip", "link").stdout.count("state UP") == 4))
        self.on(0, "nft add table inet test; nft add chain inet test in '{ type filter hook input priority 0; }'")

    def impose(self, rule):
        self.on(0, f"nft add rule inet test in {rule}")

    def mend(self):
        self.on(0, "nft flush chain inet test in")
