"""libfabric on one rail between two private hosts, and TCP on the other."""

import json
import os
import signal
import time

from harness import SOURCE, eventually, run
from net.hosts import TwoHosts
from net.jobs import Job

# Freed memory is overwritten, so that a provider which goes on using it fails at once.
FABRIC = ["env", "MALLOC_PERTURB_=165", "FI_PROVIDER=tcp,net", "FI_TCP_IFACE=rail0", "FI_NET_IFACE=rail0",
          f"LSAN_OPTIONS=suppressions={SOURCE}/tests/fabric/leaks.txt:print_suppressions=0"]


class Failover(TwoHosts):
    def bytes_sent(self):
        link, = json.loads(run(*self.hosts[0], "ip", "-j", "-s", "link", "show", "rail0").stdout)
        return link["stats64"]["tx"]["bytes"]

    def start(self):
        job = Job(self, "flow", [host + FABRIC for host in self.hosts], transports="ofi", interfaces="rail1")
        self.assertTrue(eventually(lambda: self.bytes_sent() > 8 << 20, 60), job.log)
        return job

    def test_tcp_takes_over_and_the_fabric_rejoins(self):
        job = self.start()
        self.impose("iifname rail0 drop")
        job.expect("lost rail ofi:rail0")
        job.expect_flow()
        self.mend()
        job.expect("regained rail ofi:rail0")
        job.expect_flow()
        job.finish()

    def test_a_job_ends_while_the_fabric_is_cut(self):
        job = self.start()
        self.on(0, "ip link set rail0 down")
        job.expect_flow(10)
        job.finish()

    def test_a_stopped_rank_does_not_fail_the_job(self):
        job = self.start()
        os.kill(job.pid(1), signal.SIGSTOP)
        time.sleep(1.5)
        os.kill(job.pid(1), signal.SIGCONT)
        job.expect_flow()
        job.finish()

    def test_a_host_that_vanishes_behind_an_idle_link_is_noticed(self):
        job = Job(self, "idle", [host + FABRIC for host in self.hosts], transports="ofi", interfaces="rail1",
                  peer_timeout=2)
        job.expect("ready", 2)
        self.impose("drop")
        job.go()
        job.expect_unreachable()
