"""Usage: python3 -m generator OUTPUT_FOLDER"""

import sys
from pathlib import Path

from . import entry_points, header
from .table import read_functions

API = Path(__file__).resolve().parent.parent


def generate() -> dict[str, str]:
    functions, constants = read_functions(API / "functions"), header.read_constants(API / "constants.txt")
    files = {f"{abi}/mpi.h": header.mpi_header(API, abi, constants, functions) for abi in header.ABIS}
    for chapter in {function.chapter for function in functions}:
        members = [function for function in functions if function.chapter == chapter]
        files[f"generated/{chapter}.h"] = entry_points.worker_header(members)
        files[f"generated/{chapter}.c"] = entry_points.chapter_source(chapter, functions)
    files["generated/conversions.c"] = entry_points.conversions_source()
    files["generated/functions.def"] = entry_points.function_list(functions)
    return files


def main(output: Path) -> None:
    for name, text in generate().items():
        path = output / name
        # An unchanged file keeps its time, so that nothing is compiled again for it.
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
