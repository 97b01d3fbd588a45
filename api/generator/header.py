"""Writes mpi.h for one ABI."""

from dataclasses import dataclass
from pathlib import Path

from .table import HANDLES, Function

ABIS = ("standard", "mpich")


@dataclass(frozen=True)
class Constant:
    name: str
    c_type: str
    values: dict[str, str]  # by ABI; an ABI that lacks the constant has no entry

    def definition(self, abi: str) -> str:
        value, c_type = self.values[abi], self.c_type.replace("*", " *", 1)
        if value == "=" + self.name:
            return f"extern {c_type} const {self.name};"
        value = value.removeprefix("=")
        if c_type != "int":
            value = f"(({c_type}){value})"
        return f"#define {self.name} {f'({value})' if value.startswith('-') else value}"


def read_constants(path: Path) -> list[Constant]:
    rows = [line.split() for line in path.read_text().splitlines() if line and not line.startswith("#")]
    return [Constant(row[0], row[1], {abi: v for abi, v in zip(ABIS, row[2:]) if v != "-"}) for row in rows]


def handle_family(kind: str) -> str:
    """The start of the names of a handle's functions: MPI_Type for MPI_Datatype."""
    return "MPI_" + kind.capitalize()


def handle_typedef(kind: str, abi: str) -> str:
    name = HANDLES[kind]
    if abi == "standard":
        return f"typedef struct {name.replace('MPI_', 'MPI_ABI_')} *{name};"
    return f"typedef struct ADIOI_FileD *{name};" if kind == "file" else f"typedef int {name};"


def conversions(abi: str) -> list[str]:
    lines = []
    for kind, name in HANDLES.items():
        for family in handle_family(kind), "P" + handle_family(kind):
            lines += [f"int {family}_toint({name} {kind});", f"{name} {family}_fromint(int {kind});"]
            if abi == "standard":
                lines += [f"#define {family}_c2f {family}_toint", f"#define {family}_f2c {family}_fromint"]
            else:
                lines += [f"MPI_Fint {family}_c2f({name} {kind});", f"{name} {family}_f2c(MPI_Fint {kind});"]
    return lines


def filled(template: Path, parts: dict[str, list[str]]) -> str:
    text = template.read_text()
    for name, lines in parts.items():
        text = text.replace(f"@{name}@", "\n".join(lines))
    return text


def mpi_header(folder: Path, abi: str, constants: list[Constant], functions: list[Function]) -> str:
    functions = [function for function in functions if abi == "mpich" or not function.has("mpich")]
    parts = {
        "ABI_TYPES": (folder / f"{abi}_types.h.in").read_text().splitlines(),
        "HANDLES": [handle_typedef(kind, abi) for kind in HANDLES],
        "CONSTANTS": [constant.definition(abi) for constant in constants if abi in constant.values],
        "FUNCTIONS": [function.prototype(prefix) + ";" for prefix in ("", "P") for function in functions],
        "CONVERSIONS": conversions(abi),
    }
    return filled(folder / "mpi.h.in", parts)
