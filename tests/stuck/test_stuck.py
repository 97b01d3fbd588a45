import os
import shutil
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import BUILD, MPIEXEC, SANITIZE, SOURCE, eventually, mpiexec, program, run

SCENES = program("stuck-scenes")
TEXT = (SOURCE / "tests/stuck/stage.h").read_text()
LINE = TEXT[: TEXT.index("The report names this line")].count("\n") + 1
ON_ONE_HOST = not {"FERRY_TRANSPORTS", "FERRY_RANKS_PER_HOST"} & set(os.environ)

DEADLOCKS = [
    (2, "all_receive", [f"rank 0: in MPI_Recv at stage.h:{LINE}", "from rank 1 with tag 4711 on MPI_COMM_WORLD",
                        "The cycle: rank 0 -> 1 -> 0"]),
    (40, "all_receive", ["ranks 0-39: in MPI_Recv", "from own rank -1", "(40 ranks)"]),
    (3, "all_send", ["in MPI_Send", "send to own rank +1 with tag 1", "rank 0 -> 1 -> 2 -> 0"]),
    (1, "synchronous_to_self", ["in MPI_Ssend", "on MPI_COMM_SELF"]),
    (2, "wrong_tag", ["rank 0 sent tag 7, and rank 1 waits for tag 8"]),
    (2, "wrong_comm", ["sent tag 3 on another communicator"]),
    (2, "early_finalize", ["from any rank with any tag", "Rank 0 went on to MPI_Finalize, while rank 1"]),
    (3, "skipped_barrier", ["ranks 1-2: in MPI_Barrier", "a collective on MPI_COMM_WORLD"]),
    (2, "crossed_collectives", ["different collectives: rank 0 in MPI_Barrier on solver?[2J, and rank 1 in MPI_Allr"]),
    (2, "half_of_waitall", ["in MPI_Waitall", "with tag 1"]),
    (2, "probe", ["in MPI_Probe", "with tag 55"]),
    (4, "some_have_left", ["ranks 0, 2: ended", "The cycle: rank 1 -> 3 -> 1"]),
    (2, "crossed_locks", ["rank 0: in MPI_Win_", "waiting for rank 0 of window", "waiting for rank 1 of window"]),
    (2, "unreceived_buffer", ["in MPI_Buffer_detach", "its buffered sends to be received", "sent tag 3 to rank 0",
                              "The cycle: rank 0 -> 1 -> 0"]),
    (3, "lock_holder_receives", ["waiting for rank 0 of window", *["The cycle: rank 2 -> 1 -> 2"] * ON_ONE_HOST]),
    (2, "lone_file_access", ["rank 1: in MPI_Wait", "waiting for a nonblocking file access"]),
]
LOOK_ALIKES = [
    (2, "slow_first"), (3, "slow_last"), (2, "polling_rank"), (2, "slow_before_finalize"), (3, "slow_relay"),
    (3, "others_chatter"), (2, "thread_sends_late", "multiple"), (2, "stopped_rank"), (2, "slow_operation"),
    (2, "slow_lock_holder"), (2, "slow_callback"),
]

GDB = ["gdb", "-nx", "-batch", "-ex", "run", "--args"]
CAN_DEBUG = shutil.which("gdb") and not SANITIZE

jobs = {}


def start(pool, ranks, *scene, **options):
    return pool.submit(mpiexec, "-n", ranks, SCENES, *scene, timeout=120, **options)


def watch_for_warning(*scene, env=(), under=()):
    """Returns what the job says, and whether it ran on after that."""
    with tempfile.TemporaryFile() as log:
        job = subprocess.Popen(["env", *env, MPIEXEC, "-n", "2", *under, SCENES, *scene], stdout=log, stderr=log)

        def said():
            return os.pread(log.fileno(), 1 << 20, 0).decode()  # Seeking would move the job's offset too.

        eventually(lambda: "The cycle" in said(), 100)
        ran_on = not eventually(lambda: job.poll() is not None, 1)
        job.terminate()
        job.wait()
        return said(), ran_on


def serve_late_client():
    with subprocess.Popen([MPIEXEC, "-n", "1", SCENES, "slow_client"], stdout=subprocess.PIPE) as server:
        client = run(SCENES, "late_call", stdin=server.stdout, timeout=120)
        if client.returncode != 0:
            server.terminate()
    return server.returncode, client.returncode


def setUpModule():
    """The scenes mostly sleep, so they all run at once."""
    with ThreadPoolExecutor(40) as pool:
        jobs["port"] = pool.submit(serve_late_client)
        jobs["debugger"] = pool.submit(watch_for_warning, "all_receive", under=GDB) if CAN_DEBUG else None
        jobs["threads"] = pool.submit(watch_for_warning, "all_receive", "multiple")
        jobs["off"] = pool.submit(watch_for_warning, "all_receive", env=["FERRY_END_STUCK_JOBS=off"])
        jobs["budget"] = start(pool, 2, "over_budget", env={"FERRY_UNEXPECTED_BUDGET": "64K"})
        jobs["past budget"] = start(pool, 2, "was_over_budget", env={"FERRY_UNEXPECTED_BUDGET": "64K"})
        jobs["session"] = start(pool, 2, "slow_before_session",
                                env={"FERRY_TRANSPORTS": "auto", "FERRY_RANKS_PER_HOST": "0"})
        jobs["survivors"] = pool.submit(mpiexec, "--survive", "-n", 3, SCENES, "first_has_died", timeout=120)
        jobs["crowded"] = pool.submit(run, "taskset", "-c", min(os.sched_getaffinity(0)), MPIEXEC, "-n", 3, SCENES,
                                      "stopped_behind_long_message", timeout=120)
        for case in [case[:2] for case in DEADLOCKS] + LOOK_ALIKES:
            jobs[case] = start(pool, *case)


class Stuck(unittest.TestCase):
    def test_deadlocks_are_reported_and_ended(self):
        for ranks, scene, phrases in DEADLOCKS:
            with self.subTest(scene):
                done = jobs[ranks, scene].result()
                self.assertEqual(done.returncode, 1)
                self.assertLess(done.stderr.count("\n") - done.stderr.count("lost rail"), 16)
                for phrase in ["ferry: deadlock", *phrases]:
                    self.assertIn(phrase, done.stderr)

    def test_collective_names_the_call_with_which_a_rank_left(self):
        for scene, collective, parting in [
            ("finalize_meets_allreduce", "MPI_Allreduce", "MPI_Finalize"),
            ("finalize_meets_bcast", "MPI_Bcast", "MPI_Finalize"),
            ("finalize_meets_barrier", "MPI_Barrier", "MPI_Finalize"),
            ("disconnect_meets_barrier", "MPI_Barrier", "MPI_Comm_disconnect"),
        ]:
            for options in ["-n", 2], ["-n", 5], ["-n", 2, "--profile", "unwritten"]:
                with self.subTest(scene, options=options), tempfile.TemporaryDirectory() as folder:
                    done = mpiexec(*options, SCENES, scene, cwd=folder)
                    self.assertNotEqual(done.returncode, 0)
                    # Where no message of one reaches the other, it is a deadlock.
                    self.assertRegex(done.stderr, f"called {collective}, and rank 0 went on to {parting}|"
                                                  rf"went on to {parting}, while rank \d is still in {collective}|"
                                                  rf"this one went on to {parting}, and rank \d called {collective}")

    def test_split_is_not_taken_for_an_allgather(self):
        done = mpiexec("-n", 2, SCENES, "split_meets_allgather")
        self.assertNotEqual(done.returncode, 0)
        self.assertRegex(done.stderr, "called MPI_Comm_split.*called MPI_Allgather|"
                                      "called MPI_Allgather.*called MPI_Comm_split")

    def test_survivors_of_the_first_rank_are_reported(self):
        done = jobs["survivors"].result()
        self.assertNotEqual(done.returncode, 0)
        self.assertRegex(done.stderr, "ferry: deadlock.*\n  rank 0: ended\n")

    def test_look_alikes_finish_in_silence(self):
        for case in LOOK_ALIKES:
            with self.subTest(case):
                done = jobs[case].result()
                self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_budget_grows_with_one_warning(self):
        done = jobs["budget"].result()
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(done.stderr.count("FERRY_UNEXPECTED_BUDGET"), 1)

    def test_send_refused_earlier_is_no_deadlock(self):
        done = jobs["past budget"].result()
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_rank_between_finalize_and_a_session_is_no_deadlock(self):
        done = jobs["session"].result()
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_message_left_in_the_ring_is_no_deadlock(self):
        done = jobs["crowded"].result()
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_doubt_gives_one_warning(self):
        for key, reason in ("threads", "another thread may still call MPI"), ("off", "FERRY_END_STUCK_JOBS is off"):
            said, ran_on = jobs[key].result()
            self.assertEqual((said.count(reason), ran_on), (1, True), said)

    @unittest.skipUnless(CAN_DEBUG, "needs gdb, under which the sanitizers do not run")
    def test_debugger_gives_one_warning(self):
        said, ran_on = jobs["debugger"].result()
        self.assertEqual((said.count("a debugger is attached"), ran_on), (1, True), said)

    def test_open_port_is_no_deadlock(self):
        self.assertEqual(jobs["port"].result(), (0, 0))

    def test_roots_that_disagree_without_waiting_are_found(self):
        for scene, call in ("all_are_root", "MPI_Bcast"), ("none_is_root", "MPI_Reduce"):
            done = mpiexec("-n", 2, SCENES, scene)
            self.assertNotEqual(done.returncode, 0)
            self.assertRegex(done.stderr, f"its root: rank . sent data for {call}|the root of {call}")

    def test_running_job_is_shown_unharmed(self):
        with subprocess.Popen([MPIEXEC, "-n", "2", SCENES, "poll_for_ever"], stderr=subprocess.DEVNULL) as job:
            def is_shown():
                shown = run(BUILD / "bin/ferry-info", "--job", job.pid).stdout
                return "rank 1: polling with MPI_Test" in shown and "from rank 0 with tag 66" in shown

            was_shown, status = eventually(is_shown), job.poll()
            job.terminate()
        self.assertEqual((was_shown, status), (True, None))

    def test_timeout_shows_the_job(self):
        for seconds in 1, 4, 30:  # On a slow machine, the ranks may not be waiting yet.
            done = mpiexec("--timeout", seconds, "-n", 2, SCENES, "poll_for_ever")
            self.assertEqual(done.returncode, 124)
            if "polling" in done.stderr:
                break
        self.assertIn("polling with MPI_Test at scenes.c", done.stderr)
