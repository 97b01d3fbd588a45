"""Usage: python3 -m generator OUTPUT_FOLDER"""

import sys
from pathlib import Path

from . import entry_points, header
from .fortran import calls, constants as fortran_constants, modules
from .fortran.procedures import procedures
from .table import Function, read_functions

API = Path(__file__).resolve().parent.parent


def fortran_files(constants: list[header.Constant], functions: list[Function]) -> dict[str, str]:
    templates = API / "fortran"
    files = modules.files(templates, constants, functions)
    files |= {f"{abi}/mpi_f08_types.f90": modules.types_module(templates, constants, abi) for abi in header.ABIS}
    files |= {f"{prefix.lower()}mpi.c": calls.source(functions, prefix) for prefix in ("", "P")}
    files["handle_types.def"] = fortran_constants.handle_types()
    files["mpich_constants.def"] = fortran_constants.mpich_symbols(constants)
    return {"fortran/" + name: text for name, text in files.items()}


def generate() -> dict[str, str]:
    functions, constants = read_functions(API / "functions"), header.read_constants(API / "constants.txt")
    files = {f"{abi}/mpi.h": header.mpi_header(API, abi, constants, functions) for abi in header.ABIS}
    for chapter in {function.chapter for function in functions}:
        members = [function for function in functions if function.chapter == chapter]
        files[f"generated/{chapter}.h"] = entry_points.worker_header(members)
        files[f"generated/{chapter}.c"] = entry_points.chapter_source(chapter, functions)
    files["generated/conversions.c"] = entry_points.conversions_source()
    files["generated/functions.def"] = entry_points.function_list(functions)
    return files | fortran_files(constants, procedures(functions))


def main(output: Path) -> None:
    for name, text in generate().items():
        path = output / name
        # An unchanged file keeps its time, so that nothing is compiled again for it.
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
