"""When libfabric is loaded, and what the rail does with a provider that is strict or faulty."""

import glob
import re
import unittest

from harness import BUILD, SOURCE, mpiexec, program

LOOPBACK = {"FERRY_INTERFACES": "lo", "FERRY_RANKS_PER_HOST": "0", "FI_PROVIDER": "tcp,net",
            "LSAN_OPTIONS": f"suppressions={SOURCE}/tests/fabric/leaks.txt:print_suppressions=0"}
PIECES = 3 * 12  # that each rank of manners.c sends


class Rail(unittest.TestCase):
    def job(self, transports="ofi", **env):
        done = mpiexec("-n", 2, program("fabric-manners"), env=LOOPBACK | {"FERRY_TRANSPORTS": transports} | env)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def strict(self, fault="", fragment="256K"):
        """Returns the wrapper's counts, for each rank."""
        done = self.job(LD_LIBRARY_PATH=str(BUILD / "tests/strict"), STRICT_FAULT=fault, FERRY_FABRIC_FRAGMENT=fragment)
        counts = [{name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", line)}
                  for line in done.stderr.splitlines() if line.startswith("strict:")]
        self.assertEqual(len(counts), 2, done.stderr)
        return counts

    def test_it_is_loaded_only_when_needed(self):
        self.assertEqual(self.job("shm,ofi").stdout, "not loaded\n")
        self.assertEqual(self.job("tcp").stdout, "not loaded\n")
        has_device = glob.glob("/sys/class/infiniband/*") or glob.glob("/sys/class/cxi/*")
        across_hosts = self.job("auto", FERRY_RANKS_PER_HOST="1")
        self.assertEqual(across_hosts.stdout, "loaded\n" if has_device else "not loaded\n")

    def test_the_real_library_leaves_the_application_alone(self):
        done = self.job()
        self.assertEqual(done.stdout, "loaded\n")
        self.assertNotIn("cannot open", done.stderr)

    def test_one_line_says_why_it_cannot_be_opened(self):
        self.assertRegex(self.job(FI_PROVIDER="none").stderr, r"\A[^\n]*ofi rail.*TCP.*FI_PROVIDER=none[^\n]*\n\Z")

    def test_large_messages_are_read_in_a_pipeline(self):
        for fault in "", "busy", "sleepless":
            for counts in self.strict(fault):
                self.assertGreater(counts["injects"], 0)
                self.assertGreater(counts["reads"], 0)
                self.assertGreater(counts["most_exposed"], 2)

    def test_small_pieces_are_sent(self):
        for counts in self.strict(fragment="2K"):
            self.assertEqual(counts["exposures"], 0)

    def test_the_largest_pieces_can_be_sent_too(self):
        for counts in self.strict("damage", fragment="1M"):
            self.assertIn(counts["exposures"], range(1, PIECES // 4 + 1))

    def test_damaged_reads_give_way_to_sends(self):
        for counts in self.strict("damage"):
            self.assertIn(counts["exposures"], range(1, PIECES))

    def test_stalled_reads_close_the_endpoint(self):
        for counts in self.strict("stall"):
            self.assertGreater(counts["closed_endpoints"], 1)
            self.assertIn(counts["exposures"], range(1, PIECES))

    def test_memory_that_cannot_be_registered_is_sent(self):
        for counts in self.strict("no-keys"):
            self.assertEqual(counts["reads"], 0)
