"""Says which MPI functions exist in Fortran, and with which arguments."""

from dataclasses import replace

from ..table import HANDLES, WIDE_INTS, Function, Parameter

HANDLE_KINDS = {c_type: kind for kind, c_type in HANDLES.items()}
# The C types that the table spells out, as kinds that only Fortran knows.
SPELLED_KINDS = {
    "int (*)[3]": "ranges",
    "char **": "strings",
    "char ***": "string_table",
    "MPI_Fint *": "f_status",
    "MPI_F08_status *": "f08_status",
}
WITHOUT_COMMAND_LINE = {"MPI_Init", "MPI_Init_thread", "MPI_Info_create_env"}
ONLY_IN_C = {"MPI_Status_c2f", "MPI_Status_f2c", "MPI_Status_c2f08", "MPI_Status_f082c"}
# MPI-1's attribute calls, whose values are default integers.
OLD_ATTRIBUTE_CALLS = {"MPI_Attr_delete", "MPI_Attr_get", "MPI_Attr_put", "MPI_Keyval_create", "MPI_Keyval_free"}
INTEGER_KINDS = {"MPI_Aint": "MPI_ADDRESS_KIND", "MPI_Offset": "MPI_OFFSET_KIND", "MPI_Count": "MPI_COUNT_KIND"}


def translated(function: Function, parameter: Parameter) -> Parameter:
    if parameter.name in ("argc", "argv") and function.name in WITHOUT_COMMAND_LINE:
        return replace(parameter, kind="absent")
    if parameter.name in ("logical_true", "logical_false"):
        return replace(parameter, kind="logical", direction="inout" if "_get_" in function.name else "const")
    if parameter.kind != "c":
        return parameter
    spelled = parameter.arguments[0].removeprefix("const ")
    direction = "out" if spelled == parameter.arguments[0] and parameter.name.endswith("status") else ""
    kind = "callback" if "_function" in spelled else HANDLE_KINDS.get(spelled) or SPELLED_KINDS.get(spelled, "c")
    return replace(parameter, kind=kind, direction=direction)


def procedures(functions: list[Function]) -> list[Function]:
    chosen = [each for each in functions if not (each.has("tool") or each.has("c_only") or each.name in ONLY_IN_C)]
    return [replace(each, parameters=tuple(translated(each, one) for one in each.parameters)) for each in chosen]


def arguments(function: Function) -> list[Parameter]:
    return [each for each in function.parameters if each.kind != "absent"]


def is_old(function: Function) -> bool:
    """Whether mpi_f08 lacks it."""
    return function.has("removed") or function.name in OLD_ATTRIBUTE_CALLS


def is_large(function: Function) -> bool:
    """Whether only mpi_f08 has it."""
    return function.name.endswith("_c")


def has_ierror(function: Function) -> bool:
    return not function.has("plain")


def has_choice(function: Function) -> bool:
    return any(each.kind == "buffer" for each in function.parameters)


def request_of(function: Function) -> Parameter | None:
    return next((each for each in function.parameters if each.kind == "request" and each.direction == "out"), None)


def outlives_call(function: Function) -> bool:
    """Whether MPI may use the buffers after the call has returned."""
    return bool(request_of(function)) or function.chapter == "rma" or "_begin" in function.name


def f08_name(function: Function) -> str:
    return function.name + ("_f08ts" if has_choice(function) else "_f08")


def integer_type(function: Function, parameter: Parameter) -> str:
    """The C type of an integer argument, as Fortran passes it."""
    if is_old(function):
        return "int"
    if parameter.kind == "pointer":
        return "MPI_Aint"
    return WIDE_INTS[parameter.kind][function.large] if parameter.kind in WIDE_INTS else "int"
