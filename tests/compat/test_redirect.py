"""Programs whose RPATH leads to another MPI, for which a library that only crashes stands in."""

import unittest

from compat import PROGRAMS, Workshop
from harness import BUILD, SOURCE, mpiexec, run

CALLS = "Init Comm_rank Allreduce Get_library_version Finalize".split()
DECOY = "".join(f"int {prefix}_{name}() {{ __builtin_trap(); }}" for name in CALLS for prefix in ("MPI", "PMPI"))
HAS_MPICH_ABI = (BUILD / "lib/libmpi.so.12").exists()
needs_mpich_abi = unittest.skipUnless(HAS_MPICH_ABI, "built without MPICH's ABI")
needs_fortran = unittest.skipUnless((BUILD / "bin/mpifort").exists(), "built without Fortran")


class Foreign(Workshop):
    def linked_to(self, name, abi, *more):
        return self.build("program", "cc", f"-I{BUILD}/api/{abi}", PROGRAMS / "hello.c", *more,
                          self.library(name, DECOY + "int MPIX_Unheard_of;"),
                          f"-Wl,--disable-new-dtags,-rpath,{self.folder}")

    def behind_script(self, program):
        return mpiexec("-n", 2, "sh", "-c", 'true; "$0"; true', program)


class Redirection(Foreign):
    @needs_mpich_abi
    def test_each_name_of_mpich(self):
        for name in "libmpi.so.12", "libmpich.so.12":
            self.assertRegex(mpiexec("-n", 2, self.linked_to(name, "mpich")).stdout, "^2 ranks on Ferry.*MPICH")

    def test_a_profiler_behind_a_script_in_each_abi(self):
        for name, abi in [("libmpi_abi.so.1", "standard")] + [("libmpi.so.12", "mpich")] * HAS_MPICH_ABI:
            profiler = self.library("libprofiler.so", (PROGRAMS / "profiler.c").read_text(), f"-I{BUILD}/api/{abi}")
            done = self.behind_script(self.linked_to(name, abi, profiler))
            self.assertRegex(done.stdout, f"(?i)2 ranks on Ferry.*{abi}", done.stderr)
            self.assertEqual(done.stdout.count("profiled 1\n"), 2)

    def test_it_can_be_switched_off(self):
        done = mpiexec("-n", 1, self.linked_to("libmpi_abi.so.1", "standard"), env={"FERRY_REDIRECT": "off"})
        self.assertNotEqual(done.returncode, 0)

    def test_open_mpi_is_refused(self):
        program = self.linked_to("libmpi.so.40", "standard")
        for _ in "where it is installed", "where it is not":
            done = mpiexec("-n", 2, program)
            self.assertEqual((done.returncode, done.stdout), (1, ""))
            self.assertRegex(done.stderr, "Open MPI.*rebuild")
            (self.folder / "libmpi.so.40").unlink(missing_ok=True)

    def test_a_library_with_much_static_tls_still_loads(self):
        source = '__attribute__((tls_model("initial-exec"))) __thread char room[50000]; int get() { return *room; }'
        main = '#include <stdio.h>\nint get(); int main(int n, char **words) { puts(words[1]); return get(); }'
        program = self.build("plain", "cc", "-xc", "-", "-xnone", self.library("libroomy.so", source),
                             f"-Wl,-rpath,{self.folder}", input=main)
        done = mpiexec("-n", 1, program, "a word")
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "a word\n", ""))


class Inquiry(Foreign):
    def assert_says(self, program, status, pattern):
        done = run(BUILD / "bin/ferry-info", program)
        self.assertRegex(done.stdout + done.stderr, "(?s)" + pattern)
        self.assertEqual(done.returncode, status)

    @needs_mpich_abi
    def test_mpich(self):
        self.assert_says(self.linked_to("libmpich.so.12", "mpich"), 0, f"MPICH.*{self.folder}.*Ferry can run")
        (self.folder / "more.c").write_text("extern int MPIX_Unheard_of; int get() { return MPIX_Unheard_of; }")
        self.assert_says(self.linked_to("libmpi.so.12", "mpich", "more.c"), 1, "lacks the symbol MPIX_Unheard_of")

    def test_others(self):
        self.assert_says(self.linked_to("libmpi.so.40", "standard"), 1, "Open MPI.*rebuild")
        self.assert_says(BUILD / "examples/heat", 0, "standard ABI.*Ferry can run")
        self.assert_says("env", 0, "not linked to an MPI")
        self.assert_says(BUILD / "bin/mpicc", 0, "script")
        self.assert_says("no such; program", 2, "no such program")


class FortranProfilers(Workshop):
    @needs_fortran
    def test_each_call_is_seen_once(self):
        for source, defined in ("include_file.f", "-DC"), ("include_file.f", "-DFORTRAN_TOO"), ("f08.f90", "-DC"):
            profiler = self.build("profiler.o", BUILD / "bin/mpicc", "-c", defined, PROGRAMS / "profiler.c")
            program = self.build("program", BUILD / "bin/mpifort", SOURCE / "tests/fortran" / source, profiler)
            self.assertEqual(mpiexec("-n", 2, program).stdout, "profiled 1\n" * 2)
