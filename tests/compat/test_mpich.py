"""Holds Ferry against an installed MPICH 5.0, whose prefix is $TEST_MPICH."""

import os
import re
from pathlib import Path

from compat import PROGRAMS, Workshop
from harness import BUILD, SOURCE, mpiexec, run

MPICH = Path(os.environ.get("TEST_MPICH", "/nowhere")).resolve()
HEADERS = {"mpich": MPICH / "include/mpi.h", "standard": MPICH / "include/mpi_abi.h"}
LINKING = f"-L{MPICH}/lib", f"-Wl,--disable-new-dtags,--allow-shlib-undefined,-rpath,{MPICH}/lib"
# MPICH's header for the standard ABI has no extensions, no Fortran status, and nothing that MPI-3 removed.
NOT_IN_STANDARD_HEADER = re.compile(r"MPIX_|MPI_F_|MPI_Status_\w+2|MPI_[LU]B$|MPI_COMBINER_(H\w+|STRUCT)_INTEGER")
FORTRAN_SYMBOL = "(?i)p?mpir?_(?!f08_mpi_status)|mpipriv|mpifcmb|__mpi_f08_(compile|link|callbacks)"
PREDATES_CONST = re.compile(r"MPI_(Address|Type_hindexed|Type_struct)\(")


def exported(library, pattern):
    return {name for name in run("nm", "-Dj", "--defined-only", library).stdout.split() if re.match(pattern, name)}


if not HEADERS["mpich"].exists() or not (BUILD / "bin/mpifort").exists() or not (BUILD / "lib/libmpi.so.12").exists():
    print("Skipped: this needs MPICH 5.0 in $TEST_MPICH, and a Ferry with Fortran and MPICH's ABI.")
    raise SystemExit(77)


class Interface(Workshop):
    def compile(self, header, source, *options):
        return self.build("output", "cc", *options, f"-I{header.parent}", "-include", header, "-xc", "-", input=source)

    def test_constants_and_layouts(self):
        rows = [line.split() for line in (SOURCE / "api/constants.txt").read_text().splitlines() if line[:1] == "M"]
        for column, abi in enumerate(("standard", "mpich"), start=2):
            values = [row[0] for row in rows if row[column][0] != "=" and row[column] != "-"
                      and not (abi == "standard" and NOT_IN_STANDARD_HEADER.match(row[0]))]
            values += [f"sizeof(MPI_{name})" for name in ("Status", "Aint", "Offset", "Count", "Comm", "File")]
            values += [f"offsetof(MPI_Status, MPI_{name})" for name in ("SOURCE", "TAG", "ERROR")]
            source = "#include <stddef.h>\n#include <stdio.h>\nint main() {"
            source += "".join(f'printf("{each} %ld\\n", (long)({each}));' for each in values) + "}"
            ours, theirs = (run(self.compile(header, source)).stdout.splitlines()
                            for header in (BUILD / "api" / abi / "mpi.h", HEADERS[abi]))
            self.assertEqual(len(ours), len(values))
            self.assertEqual(ours, theirs)

    def test_prototypes(self):
        """C refuses a second declaration that differs from the first."""
        for abi, header in HEADERS.items():
            ours = re.findall(r"^[\w*]+ P?MPIX?_\w+\(.*\);$", (BUILD / "api" / abi / "mpi.h").read_text(), re.MULTILINE)
            ours = [line for line in ours if abi == "mpich" or not NOT_IN_STANDARD_HEADER.search(line)]
            ours = [line.replace("const ", "") if PREDATES_CONST.search(line) else line for line in ours]
            self.assertGreater(len(ours), 1300)
            source = "".join(re.sub(r"(P?MPIX?_\w+)\(", r"(\1)(", line, count=1) + "\n" for line in ours)
            self.compile(header, source, "-c")

    def test_symbols(self):
        for library, pattern in (("libmpi.so.12", "P?MPIX?_|MPIR_(Dup|F08)"), ("libmpi_abi.so.1", "P?MPI_"),
                                 ("libmpifort.so.12", FORTRAN_SYMBOL)):
            theirs = exported(MPICH / "lib" / library, pattern)
            self.assertGreater(len(theirs), 1300)
            self.assertEqual(theirs - exported(BUILD / "lib" / library, pattern), set())


class Programs(Workshop):
    def test_c(self):
        program = self.build("hello", "cc", f"-I{MPICH}/include", PROGRAMS / "hello.c", *LINKING, "-lmpi")
        self.assertRegex(mpiexec("-n", 2, program).stdout, "^2 ranks on Ferry")

    def test_the_standard_abi_both_ways(self):
        (self.folder / "mpi.h").symlink_to(HEADERS["standard"])
        theirs = self.build("theirs", "cc", "-I.", PROGRAMS / "hello.c", *LINKING, "-lmpi_abi")
        self.assertRegex(mpiexec("-n", 2, theirs).stdout, "^2 ranks on Ferry")
        ours = self.build("ours", BUILD / "bin/mpicc", PROGRAMS / "hello.c")
        done = run(MPICH / "bin/mpiexec", "-n", 2, "-genv", "LD_LIBRARY_PATH", MPICH / "lib", ours)
        self.assertRegex(done.stdout, "(?m)^2 ranks on MPICH", done.stderr)

    def test_cxx_bindings(self):
        program = self.build("bindings", "c++", f"-I{MPICH}/include", PROGRAMS / "bindings.cc", *LINKING,
                             "-lmpicxx", "-lmpi")
        done = mpiexec("-n", 2, program)
        self.assertEqual(done.stdout, "2 1 2\n" * 2, done.stderr)

    def test_fortran(self):
        for name in "include_file.f", "module.f90", "f08.f90", "sections.f90":
            with self.subTest(name):
                probe = run("gfortran", "-fsyntax-only", f"-I{MPICH}/include", SOURCE / "tests/fortran" / name,
                            cwd=self.folder)
                if "different version of GNU Fortran" in probe.stderr:
                    self.skipTest("this gfortran cannot read MPICH's modules")
                program = self.build("program", "gfortran", "-fallow-argument-mismatch", f"-I{MPICH}/include",
                                     SOURCE / "tests/fortran" / name, *LINKING, "-lmpifort", "-lmpi")
                done = mpiexec("-n", 2, program)
                self.assertEqual(done.returncode, 0, done.stderr)
