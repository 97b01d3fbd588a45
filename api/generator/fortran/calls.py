"""Writes the Fortran procedures, in C.

mpi_send_ calls MPI_Send and pmpi_send_ calls PMPI_Send, so a profiler sees a call once, in whichever language it
intercepts it."""

from ..checks import indented, scope_parameter
from ..entry_points import NOTICE, for_abi_of
from ..table import Function
from .crossings import cross
from .procedures import arguments, f08_name, has_choice, has_ierror, is_large, is_old, request_of

# Calls whose callbacks need a go-between, and the function of fortran/callbacks.h that makes the call with one.
ADAPTERS = {
    "MPI_Grequest_start": "start_generalized",
    "MPI_Register_datarep": "register_datarep",
    "MPI_Register_datarep_c": "register_large_datarep",
}


def call_expression(function: Function, prefix: str, passed: list[str]) -> str:
    if function.name not in ADAPTERS:
        return f"{prefix}{function.name}({', '.join(passed)})"
    passed = ["extra_state" if each.endswith("*extra_state") else each for each in passed]
    return f"{ADAPTERS[function.name]}({prefix}{function.name}, {', '.join(passed)})"


def body(function: Function, prefix: str, is_f08: bool) -> list[str]:
    crossings = {each: cross(function, each, is_f08) for each in function.parameters}
    call = call_expression(function, prefix, [each.argument for each in crossings.values()])
    # A section may replace its count and its type, and the length of an array of handles may depend on a buffer.
    order = sorted(crossings, key=lambda each: 2 if each.is_array else each.kind == "buffer")
    lines = [line for each in order for line in crossings[each].before]
    if not has_ierror(function):
        return lines + [f"{'return ' * (function.returns != 'int')}{call};"]
    after = [line for each in crossings.values() for line in each.after]
    if any("&sections" in line for line in lines):
        scope, request = scope_parameter(function), request_of(function)
        blamed = f"KIND_{(scope.handle or '').upper()}, *{scope.name}" if scope else "KIND_COMM, 0"
        lines.insert(0, "struct sections *sections = NULL;")
        call = f'sections_are_refused(sections) ? sections_refuse(sections, "{function.name}", {blamed}) : {call}'
        after += ["if (sections)", f"    sections_end(sections, outcome, {request.name if request else 'NULL'});"]
    if function.name.endswith(("_create_keyval", "Keyval_create")):
        keyval = function.parameters[2]
        after += ["if (!outcome)", f"    adapt_keyval(*{keyval.name}, {str(is_old(function)).lower()});"]
    return lines + [f"int outcome = {call};", *after, "report(ierror, outcome);"]


def definition(function: Function, prefix: str, is_f08: bool) -> tuple[str, list[str]]:
    name = f"fortran{'08' * is_f08}_{prefix}{function.name}"
    declared = [cross(function, each, is_f08).declared for each in arguments(function)]
    declared += ["MPI_Fint *ierror"] * has_ierror(function)
    declared += [f"size_t {each.name}_length" for each in arguments(function) if each.kind.startswith("string")]
    returns = "void" if function.returns == "int" else function.returns
    head = f"static {returns} {name}({', '.join(declared) or 'void'})"
    return name, [head, "{", *indented(body(function, prefix, is_f08)), "}"]


def definitions(function: Function, prefix: str) -> list[str]:
    """One C function serves all three interfaces, unless mpi_f08 passes something in another way."""
    lines: list[str] = []
    name, spelled = "", prefix + function.name
    if not is_large(function):
        name, lines = definition(function, prefix, is_f08=False)
        for each in [spelled] + [spelled + "_cptr"] * bool(function.parameter("baseptr")):
            lines.append(f"EXTERNAL_NAMES({name}, {each.lower()}, {each.upper()});")
    if is_old(function):
        return lines
    if not name or has_choice(function) or function.parameter("buffer_addr"):
        name, more = definition(function, prefix, is_f08=True)
        lines += more
    symbol = (prefix + f08_name(function)).lower() + "_"
    lines.append(f"SYMBOL({name}, {symbol});")
    return lines + [f"MPICH_SYMBOL({name}, {symbol.replace('_', 'r_', 1)});"] * bool(prefix)


def source(functions: list[Function], prefix: str) -> str:
    lines = [NOTICE, *(f'#include "fortran/{name}.h"' for name in ("arguments", "callbacks", "sections", "strings"))]
    for function in functions:
        lines += ["", *for_abi_of(function, definitions(function, prefix))]
    return "\n".join(lines) + "\n"
