"""Writes the constants of the Fortran interfaces."""

from ..header import Constant
from ..table import HANDLES

RENAMED = {"MPI_F_STATUS_SIZE": "MPI_STATUS_SIZE", "MPI_F_SOURCE": "MPI_SOURCE", "MPI_F_TAG": "MPI_TAG",
           "MPI_F_ERROR": "MPI_ERROR"}
KINDS = {"MPI_INTEGER_KIND": 4, "MPI_ADDRESS_KIND": 8, "MPI_OFFSET_KIND": 8, "MPI_COUNT_KIND": 8}


def signed(text: str) -> int:
    return (int(text, 0) + 2**31) % 2**32 - 2**31


def integers(constants: list[Constant], abi: str) -> dict[str, int]:
    values = dict(KINDS)
    for each in constants:
        if each.c_type == "int" and abi in each.values and not each.name.startswith("MPI_T_"):
            is_position = each.name in RENAMED and each.name != "MPI_F_STATUS_SIZE"
            has_no_terminator = each.name.startswith("MPI_MAX_")
            values[RENAMED.get(each.name, each.name)] = signed(each.values[abi]) + is_position - has_no_terminator
    return values


def handles(constants: list[Constant], abi: str) -> list[tuple[str, str, int]]:
    """Each predefined handle's name, type and value."""
    return [(each.name, each.c_type, signed(each.values[abi])) for each in constants
            if each.c_type in HANDLES.values() and abi in each.values]


def declarations(constants: list[Constant], is_f08: bool) -> list[str]:
    """For the standard ABI. Outside mpi_f08, these suit Fortran 77 and both source forms."""
    values = [("integer", name, str(value)) for name, value in integers(constants, "standard").items()]
    for name, c_type, value in handles(constants, "standard"):
        values.append((f"type({c_type})", name, f"{c_type}({value})") if is_f08 else ("integer", name, str(value)))
    values += [("integer(kind=MPI_OFFSET_KIND)", each.name, each.values["standard"])
               for each in constants if each.c_type == "MPI_Offset"]
    values += [("logical", name, f".{str(is_f08).lower()}.")
               for name in ("MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING")]
    return [f"      {line}" for spelled, name, value in values
            for line in (f"{spelled} {name}", f"parameter ({name} = {value})")]


def mpich_symbols(constants: list[Constant]) -> str:
    """X-macro rows for what programs that were compiled with MPICH's modules import from them."""
    rows = [f"HANDLE_CONSTANT({name.lower()}, {value})" for name, _, value in handles(constants, "mpich")]
    return "\n".join(rows) + "\n"


def handle_types() -> str:
    """X-macro rows: the handle types, as their operators' names spell them."""
    return "".join(f"HANDLE_TYPE({c_type.removeprefix('MPI_').lower()})\n" for c_type in HANDLES.values())
