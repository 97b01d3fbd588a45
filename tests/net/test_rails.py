"""Two private hosts, joined by an IPv4 rail and an IPv6 one, that fail under a running job."""

import os
import subprocess
import unittest

from harness import eventually, run
from net.jobs import Job


@unittest.skipUnless(run("sh", "-c", "unshare --net ip link add type veth").returncode == 0, "needs network namespaces")
class Rails(unittest.TestCase):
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
                              ip address add fd09::{host + 1}/64 dev rail1 nodad || ip address add 10.9.1.{host + 1}/24 dev rail1
                              for name in lo docker0 veth0 rail0 rail1; do ip link set $name up; done""")
        self.on(0, "nft add table inet test; nft add chain inet test in '{ type filter hook input priority 0; }'")

    def start(self, **settings):
        job = Job(self, "flow", self.hosts, **{"interfaces": ""} | settings)
        job.expect_flow()
        return job

    def impose(self, rule):
        self.on(0, f"nft add rule inet test in {rule}")

    def mend(self):
        self.on(0, "nft flush chain inet test in")

    def test_each_rail_fails_over_and_rejoins(self):
        job = self.start()
        self.assertTrue(eventually(lambda: len(job.ports(0, "connected")) == 2))
        for rail in "rail0", "rail1":
            self.impose(f"iifname {rail} drop")
            job.expect(f"lost rail {rail}")
            job.expect_flow()
            self.mend()
            job.expect(f"regained rail {rail}")
        job.finish()

    def test_a_firewalled_rail_is_passed_over(self):
        self.impose("iifname rail0 drop")
        job = self.start()
        job.finish()
        self.assertNotIn("ferry", job.log)

    def test_damage_and_resets(self):
        job = self.start()
        self.impose("meta l4proto tcp meta length gt 400 numgen random mod 20 0 @th,2400,8 set 0x5a")
        self.impose("meta l4proto tcp meta length gt 140 numgen random mod 200 0 @th,400,8 set 0x5a")
        self.impose("meta l4proto tcp numgen random mod 300 0 reject with tcp reset")
        job.expect_flow(30)
        job.expect("damaged")
        self.mend()
        job.finish()

    def test_an_unreachable_rank_is_named(self):
        job = self.start(peer_timeout=1, interfaces="rail0")
        self.impose("drop")
        self.assertNotEqual(job.process.wait(60), 0)
        job.expect(rf"rank \d .*unreachable on host {os.uname().nodename[:40]}.* 10\.9\.0\.\d:\d+")
