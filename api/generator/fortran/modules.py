"""Writes mpif.h and the modules."""

from pathlib import Path

from ..checks import indented
from ..header import Constant, filled
from ..table import HANDLES, Function, Parameter
from . import constants as named
from .procedures import (INTEGER_KINDS, arguments, f08_name, has_ierror, integer_type, is_large, is_old,
                         outlives_call)

SHAPES = {"ranges": "(3, *)", "strings": "(*)", "string_table": "(count, *)", "weights": "(*)"}


def integer(c_type: str) -> str:
    return f"integer({INTEGER_KINDS[c_type]})" if c_type in INTEGER_KINDS else "integer"


def declare_choice(function: Function, parameter: Parameter, is_f08: bool) -> list[str]:
    # Without `target`, gfortran assumes that the address is not kept, and that MPI_Wait cannot change the buffer.
    name = parameter.name
    if not is_f08:
        return [f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}", f"type(*), target :: {name}(*)"]
    attributes = ", intent(in)" * (parameter.direction == "const") + ", asynchronous" * outlives_call(function)
    return [f"type(*), target{attributes} :: {name}(..)"]


def declare(function: Function, parameter: Parameter, is_f08: bool, has_c_pointer: bool) -> list[str]:
    name, kind = parameter.name, parameter.kind
    if kind == "buffer" or (name == "buffer_addr" and not is_f08):
        return declare_choice(function, parameter, is_f08)
    if kind == "callback":
        return [f"procedure({parameter.arguments[0].rstrip(' *')}) :: {name}" if is_f08 else f"external {name}"]
    spelled, shape = integer(integer_type(function, parameter)), SHAPES.get(kind, "(*)" * parameter.is_array)
    if parameter.handle and is_f08:
        spelled = f"type({HANDLES[parameter.handle]})"
    elif kind == "f08_status" or (kind == "status" and is_f08):
        spelled = "type(MPI_Status)"
    elif kind in ("status", "f_status"):
        shape = "(MPI_STATUS_SIZE, *)" if parameter.is_array else "(MPI_STATUS_SIZE)"
    elif kind.startswith("string"):
        spelled = "character(len=*)"
    elif kind == "logical":
        spelled = "logical"
    elif name in ("baseptr", "buffer_addr") and has_c_pointer:
        spelled = "type(c_ptr)"
    # With intent(out), a compiler may drop what an argument held, though a call often leaves it as it was.
    intent = ", intent(in)" if parameter.is_input else ", intent(inout)"
    return [f"{spelled}{intent * is_f08} :: {name}{shape}"]


def interface_body(function: Function, name: str, is_f08: bool, has_c_pointer: bool) -> list[str]:
    names = [each.name for each in arguments(function)] + ["ierror"] * has_ierror(function)
    listed = ", &\n            ".join(", ".join(names[i:i + 4]) for i in range(0, len(names), 4))
    lines = ["import"]
    lines += [line for each in arguments(function) for line in declare(function, each, is_f08, has_c_pointer)]
    lines += [f"integer{', optional, intent(out)' * is_f08} :: ierror"] * has_ierror(function)
    sort = "subroutine" if function.returns == "int" else "function"
    if sort == "function":
        lines.append(f"{'double precision' if function.returns == 'double' else integer(function.returns)} :: {name}")
    return [f"{sort} {name}({listed})", *indented(lines), f"end {sort}"]


def generic(name: str, bodies: dict[str, list[str]]) -> list[str]:
    """Declares the specific procedures under one name, and the same again for profilers."""
    lines = [line for body in bodies.values() for line in body]
    twins = [f"procedure({each}) :: P{each}" for each in bodies]
    if list(bodies) == [name]:  # A generic name would refuse arrays of another rank, which old programs pass.
        return ["interface", *indented(lines), "end interface", *twins]
    return [f"interface {name}", *indented(lines), "end interface", *twins,
            f"interface P{name}", *(f"    procedure P{each}" for each in bodies), "end interface"]


def mpi_interfaces(functions: list[Function]) -> list[str]:
    lines = []
    for function in functions:
        if not is_large(function) and not function.has("removed"):
            names = [function.name] + [function.name + "_cptr"] * bool(function.parameter("baseptr"))
            lines += generic(function.name, {n: interface_body(function, n, False, n != function.name) for n in names})
    return lines


def f08_interfaces(functions: list[Function]) -> list[str]:
    families: dict[str, list[Function]] = {}
    for function in functions:
        # Fortran cannot tell procedures apart by their callbacks.
        has_own_name = any(each.kind == "callback" for each in function.parameters)
        if not is_old(function):
            name = function.name if has_own_name else function.name.removesuffix("_c")
            families.setdefault(name, []).append(function)
    lines = []
    for name, members in families.items():
        # MPI_COUNT_KIND is MPI_ADDRESS_KIND, so a large form that differs in nothing else would be ambiguous.
        distinct = {tuple(integer_type(each, one) == "int" for one in each.parameters): each for each in members[::-1]}
        lines += generic(name, {f08_name(f): interface_body(f, f08_name(f), True, True) for f in distinct.values()})
    return lines


def handle_types() -> list[str]:
    lines = []
    for name in HANDLES.values():
        lines += [f"type, bind(c) :: {name}", "    integer(c_int) :: MPI_VAL", "end type"]
        for operator, suffix in ("==", "eq"), ("/=", "neq"):
            lines += [f"interface operator({operator})", f"    elemental logical function {name}_{suffix}(left, right)",
                      "        import", f"        type({name}), intent(in) :: left, right", "    end function",
                      "end interface"]
    return lines


def size_inquiries() -> list[str]:
    kinds = {"integer": (1, 2, 4, 8), "real": (4, 8, 16), "complex": (4, 8, 16),
             "logical": (1, 2, 4, 8), "character": (1,)}
    lines = []
    for sort, kind in ((sort, kind) for sort, members in kinds.items() for kind in members):
        spelled = "character(len=*)" if sort == "character" else f"{sort}({kind})"
        lines += [f"subroutine MPI_Sizeof_{sort}{kind * (1 + (sort == 'complex'))}(x, size, ierror)",
                  f"    {spelled} :: x(..)", "    integer, intent(out) :: size",
                  "    integer, optional, intent(out) :: ierror", "end subroutine"]
    return lines


def types_module(folder: Path, constants: list[Constant], abi: str) -> str:
    values = named.integers(constants, abi)
    before, after = values["MPI_SOURCE"] - 1, values["MPI_STATUS_SIZE"] - values["MPI_ERROR"]
    hidden = [f"integer(c_int), private :: internal({before or after})"]
    fields = hidden * bool(before) + ["integer(c_int) :: MPI_SOURCE, MPI_TAG, MPI_ERROR"] + hidden * bool(after)
    return filled(folder / "mpi_f08_types.f90.in", {
        "HANDLES": indented(handle_types()),
        "STATUS": indented(indented(fields)),
        "SIZEOF": indented(indented(size_inquiries())),
    })


def files(folder: Path, constants: list[Constant], functions: list[Function]) -> dict[str, str]:
    functions = [each for each in functions if not each.has("mpich")]
    common = {"CONSTANTS": named.declarations(constants, is_f08=False),
              "MARKERS": (folder / "markers.in").read_text().splitlines()}
    f08 = {"CONSTANTS": named.declarations(constants, is_f08=True), "INTERFACES": indented(f08_interfaces(functions))}
    return {
        "mpif.h": filled(folder / "mpif.h.in", common),
        "mpi.f90": filled(folder / "mpi.f90.in", common | {"INTERFACES": indented(mpi_interfaces(functions))}),
        "mpi_f08.f90": filled(folder / "mpi_f08.f90.in", f08),
    }
