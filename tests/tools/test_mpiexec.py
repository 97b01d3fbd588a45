import os
import pty
import resource
import signal
import subprocess
import tempfile
import unittest

from harness import MPIEXEC, SANITIZE, eventually, is_alive, mpiexec, program, run

ACTOR = program("tools-actor")


def lines(done):
    return sorted(line.partition(" pid")[0] for line in done.stdout.splitlines())


class Starting(unittest.TestCase):
    def test_several_programs(self):
        done = mpiexec("--oversubscribe", "--allow-run-as-root", "-np", 2, ACTOR, ":", "-n", 1, ACTOR)
        self.assertEqual(lines(done), ["0 of 3 in app 0", "1 of 3 in app 0", "2 of 3 in app 1"])

    def test_without_mpiexec(self):
        self.assertEqual(lines(run(ACTOR)), ["0 of 1 in app 0"])

    def test_variables_and_folder(self):
        show = ["sh", "-c", 'echo "$FERRY_RANK $FERRY_LOCAL_RANK $A $B $C $(pwd)"']
        variables = ["-genv", "A", "1 2", "-x", "B=b", "-env", "C=c"]
        done = mpiexec(*variables, "-wdir", "/usr", *show, ":", "-wdir", "/", *show)
        self.assertEqual(lines(done), ["0 0 1 2 b c /usr", "1 1 1 2 b  /"])

    def test_hostile_surroundings(self):
        done = mpiexec("-n", 3, ACTOR, "denied", env={"TMPDIR": "/nowhere/" + "x" * 300})
        self.assertEqual((done.returncode, len(lines(done))), (0, 3), done.stderr)

    def test_more_ranks_than_descriptors(self):
        done = mpiexec("-n", 70, ACTOR, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
        self.assertEqual((done.returncode, len(lines(done))), (0, 70), done.stderr)

    def test_binding(self):
        def masks(*options):
            return lines(mpiexec(*options, "-n", 2, "grep", "Cpus_allowed_list", "/proc/self/status"))

        everything = lines(run("grep", "Cpus_allowed_list", "/proc/self/status")) * 2
        self.assertEqual(masks(), everything)
        self.assertEqual(masks("--map-by", "core", "--bind-to", "none"), everything)
        bound = masks("--bind-to", "hwthread")
        self.assertEqual(len(set(bound)), min(2, len(os.sched_getaffinity(0))))
        self.assertTrue(all(mask.split()[1].isdigit() for mask in bound))

    def test_bad_command_lines(self):
        for arguments, status, words in [
            (["-n", "two", "true"], 2, '-n is "two"'),
            (["--frobnicate", "true"], 2, "--frobnicate is not an option"),
            (["-n", 2], 2, "no program"),
            (["--bind-to", "moon", "true"], 2, '"moon"'),
            (["./absent"], 127, "cannot run ./absent"),
            (["-wdir", "/absent", "true"], 1, "cannot enter the folder /absent"),
        ]:
            done = mpiexec(*arguments)
            self.assertEqual(done.returncode, status)
            self.assertIn(words, done.stderr)

    def test_settings_are_checked(self):
        done = mpiexec("-n", 3, ACTOR, env={"FERRY_SPINTIME": "1"})
        self.assertEqual((done.returncode, done.stderr.count("FERRY_SPINTIME is not a setting")), (0, 1))
        done = mpiexec("-n", 2, ACTOR, env={"FERRY_SPIN_TIME": "soon"})
        self.assertNotEqual(done.returncode, 0)
        self.assertIn('FERRY_SPIN_TIME is "soon"', done.stderr)


class Streams(unittest.TestCase):
    def test_lines_stay_whole(self):
        script = 'for i in $(seq 200); do printf "a$FERRY_RANK"; printf "b$FERRY_RANK\\n"; done'
        done = mpiexec("--tag-output", "-n", 4, "sh", "-c", script + "; printf c; sleep 0.2; echo d")
        expected = [line for r in range(4) for line in [f"[{r}] a{r}b{r}"] * 200 + [f"[{r}] cd"]]
        self.assertEqual(lines(done), expected)

    def test_prompt_on_a_terminal(self):
        terminal, inner = pty.openpty()
        command = [MPIEXEC, "-n", "1", "sh", "-c", 'printf "name? "; read -r name; echo "hello $name"']
        with subprocess.Popen(command, stdin=inner, stdout=subprocess.PIPE) as job:
            self.assertEqual(job.stdout.read(6), b"name? ")
            os.write(terminal, b"you\n")
            self.assertEqual(job.stdout.read(), b"hello you\n")

    def test_large_input_reaches_rank_0(self):
        self.assertEqual(lines(mpiexec("-n", 2, "wc", "-c", input="x" * 20_000_000)), ["0", "20000000"])


class Ending(unittest.TestCase):
    def test_failures_are_named(self):
        for scene, status, words in [
            ("abort", 42, "rank 2 aborted the job with code 42"),
            ("crash", 137, "was killed by SIGKILL"),
            ("desert", 1, "without calling MPI_Finalize"),
            ("misuse", 6, "rank 2: MPI_Send: dest is 99"),
            ("fail-late", 9, ""),
        ]:
            done = mpiexec("-n", 3, ACTOR, scene)
            self.assertEqual(done.returncode, status, done.stderr)
            self.assertIn(words, done.stderr)

    def test_rank_that_never_joins(self):
        done = mpiexec(ACTOR, ":", "true")
        self.assertEqual(done.returncode, 1)
        self.assertIn("rank 1 (true) exited without calling MPI_Init", done.stderr)

    def test_timeout(self):
        self.assertEqual(mpiexec("--timeout", 0.2, "-n", 2, ACTOR, "linger").returncode, 124)

    def test_timeout_with_a_reader_that_takes_nothing(self):
        command = [MPIEXEC, "--timeout", "0.3", "-n", "2", "yes"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as job:
            self.assertEqual(job.wait(30), 124)

    def test_nothing_is_left(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGKILL:
            for wrapper in "", "setsid", "timeout 100":
                command = [MPIEXEC, "-n", "2", "sh", "-c", f"trap '' INT TERM; {wrapper} {ACTOR} linger; :"]
                with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
                    command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=os.environ | {"TMPDIR": folder}
                ) as job:
                    pids = [int(job.stdout.readline().split()[-1]) for _ in range(2)]
                    job.send_signal(number)
                    self.assertIn(job.wait(), (128 + number, -number))
                    self.assertTrue(eventually(lambda: not any(map(is_alive, pids))), (number, wrapper))
                    self.assertEqual(os.listdir(folder), [])

    @unittest.skipIf(SANITIZE, "the sanitizers need more address space")
    def test_no_address_space(self):
        done = mpiexec("-n", 8, ACTOR, env={"FERRY_TRANSPORTS": "shm", "FERRY_RANKS_PER_HOST": "0"},
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 26, 1 << 26)))
        self.assertIn("cannot map", done.stderr)
