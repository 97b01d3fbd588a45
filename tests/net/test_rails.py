"""Rails between two private hosts that fail under a running job."""

import os
import re
import signal
import time

from harness import BUILD, eventually, run
from net.hosts import TwoHosts
from net.jobs import Job


class Rails(TwoHosts):
    def start(self, **settings):
        job = Job(self, "flow", self.hosts, **{"interfaces": ""} | settings)
        job.expect_flow()
        return job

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

    def test_silent_ranks_are_waited_for_only_while_their_host_answers(self):
        cases = [("late",), ("late", "any"), ("late", "poll"), ("idle",)]
        jobs = [Job(self, scene, self.hosts, interfaces="", peer_timeout=1) for scene, *_ in cases]
        for job in jobs:
            job.expect("ready", 2)
        self.impose("drop")
        for job, (_, *manners) in zip(jobs, cases):
            job.go(*manners)
        for job in jobs:
            job.expect_unreachable()

    def test_a_stranger_at_the_port_is_told_from_a_silent_rank(self):
        pairs = [[Job(self, scene, self.hosts, interfaces=rail, peer_timeout=1) for scene in ("late", "usurped")]
                 for rail in ("rail0", "rail1")]
        for silent, usurped in pairs:
            silent.go()
            os.kill(silent.pid(1), signal.SIGSTOP)
            usurped.go()
        for _, usurped in pairs:
            usurped.expect_unreachable()
        time.sleep(1)
        for silent, _ in pairs:
            os.kill(silent.pid(1), signal.SIGCONT)
            silent.finish()
            self.assertNotIn("ferry", silent.log)

    def test_ferry_info_shows_the_ranks_of_other_hosts(self):
        job = Job(self, "queue", [self.hosts[0], self.hosts[1], self.hosts[1]], interfaces="")
        hide = f"mount -t tmpfs none /proc/{job.pid(1)}; mount -t tmpfs none /proc/{job.pid(2)}; exec \"$@\""
        wanted = r"rank 0: in MPI_Recv.*\n.*\n  rank 1: in MPI_Recv.*\n.*from rank 2 with tag 1.*\n  rank 2: busy"

        def is_shown():
            shown = run("unshare", "--mount", "sh", "-ec", hide, "-", BUILD / "bin/ferry-info", "--job", job.pid(0))
            self.assertEqual(shown.returncode, 0, shown.stderr)
            return re.search(wanted, shown.stdout)

        self.assertTrue(eventually(is_shown, 60))
        job.finish()
        self.assertNotIn("ferry", job.log)
