"""The TCP rail on the loopback interface."""

import os
import random
import signal
import socket
import time
import unittest

from harness import eventually
from net.jobs import Job


class Connections(unittest.TestCase):
    def test_one_host_opens_no_port(self):
        job = Job(self, "pair", transports="shm,tcp")
        job.expect("ready", 2)
        self.assertEqual(job.sockets(0) + job.sockets(1), [])
        job.finish()

    def test_only_ranks_that_talk_connect(self):
        job = Job(self, "pair", [()] * 4)
        job.expect("ready", 4)
        self.assertTrue(eventually(lambda: [len(job.ports(rank, "connected")) for rank in range(4)] == [1, 1, 0, 0]))
        job.finish()

    def test_a_long_wait_connects_to_its_source_alone(self):
        job = Job(self, "late", [()] * 5, peer_timeout=1)
        job.go()
        # Rank 1 is asked whether the job is stuck.
        wanted = [2, 0, 0]
        self.assertTrue(eventually(lambda: [len(job.ports(rank, "connected")) for rank in (0, 2, 3)] == wanted, 60))
        job.finish()

    def test_a_rank_that_has_ended_fails_only_the_waits_that_need_it(self):
        needing, wildcard = (Job(self, "ended", [()] * ranks, peer_timeout=1) for ranks in (2, 3))
        needing.go()
        wildcard.go("any", "poll")
        needing.expect_unreachable()
        self.assertTrue(eventually(lambda: wildcard.ports(0, "connected")))
        self.assertNotIn("ferry", wildcard.log)

    def test_a_burst_leaves_while_its_sender_computes(self):
        Job(self, "burst").finish()

    def test_a_lone_message_after_bursts_leaves_while_its_sender_computes(self):
        Job(self, "lone").finish()

    def test_a_stopped_rank_never_times_out(self):
        job = Job(self, "fill", peer_timeout=1, helper_thread="off")
        job.expect("accepted")
        os.kill(job.pid(1), signal.SIGSTOP)
        job.tell("go")
        self.assertTrue(eventually(lambda: max(waiting for _, _, waiting in job.sockets(0)) > 0))
        time.sleep(3)
        self.assertIsNone(job.process.poll(), job.log)
        os.kill(job.pid(1), signal.SIGCONT)
        job.finish()
        self.assertNotIn("ferry", job.log)


class Settings(unittest.TestCase):
    def test_ports(self):
        job = Job(self, "pair", ports=" 21000 - 21199", interfaces="eth9, 127.0.0.0/8")
        job.expect("ready", 2)
        self.assertEqual([21000 <= port < 21200 for port in job.ports(0) + job.ports(1)], [True, True])
        job.finish()

    def test_ipv6(self):
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            self.skipTest("loopback has no IPv6 address")
        job = Job(self, "flow", interfaces="::1")
        job.expect_flow()
        job.finish()

    def test_bad_values_are_named(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            for settings, words in [
                ({"transports": "tcp,pigeon"}, 'FERRY_TRANSPORTS has "pigeon"'),
                ({"interfaces": "10.0.0.0/33"}, 'FERRY_INTERFACES has "10.0.0.0/33"'),
                ({"interfaces": "nothing0"}, "no interface on .* matches; it has: lo"),
                ({"ports": "9-3"}, 'FERRY_PORTS is "9-3"'),
                ({"ports": taken.getsockname()[1]}, "every port in FERRY_PORTS"),
            ]:
                with self.subTest(settings):
                    job = Job(self, "pair", **settings)
                    self.assertNotEqual(job.process.wait(60), 0)
                    job.expect(words)


class Strangers(unittest.TestCase):
    def setUp(self):
        self.job = Job(self, "flow")
        self.job.expect_flow()
        (self.port,) = self.job.ports(0)

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=30)

    def assert_closed_after_challenge(self, connection):
        heard = b""
        try:
            while more := connection.recv(4096):
                heard += more
        except ConnectionResetError:
            pass
        self.assertLessEqual(len(heard), 24)

    def test_wrong_words_get_no_answer(self):
        noise = random.Random(1).randbytes(4000)
        hellos = [b"Ferry/0\0" + noise, b"Ferry/1\0" + noise, b"Ferry/1\0" + bytes(999)]
        for words in [noise, b"GET / HTTP/1.0\r\n\r\n", *hellos]:
            with self.connect() as connection:
                connection.sendall(words)
                self.assert_closed_after_challenge(connection)
        self.job.expect_flow()
        self.job.finish()

    def test_silent_ones_are_few_and_do_not_stay(self):
        connections = [self.connect() for _ in range(200)]
        for connection in connections:
            self.addCleanup(connection.close)
        connections[-1].recv(1)
        self.assertLess(len(self.job.sockets(0)), 50)
        self.job.expect_flow()
        self.assert_closed_after_challenge(connections[-1])
        self.job.finish()
