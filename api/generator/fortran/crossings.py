"""Says how each argument of a Fortran procedure becomes an argument of the C function."""

from dataclasses import dataclass, field

from ..table import HANDLES, WIDE_INTS, Function, Parameter
from .procedures import integer_type, is_old, outlives_call, request_of

# Calls that hand MPI a piece of memory, and those that look at a buffer's first element alone.
NEED_CONTIGUOUS = ("_attach", "Win_create", "Psend_init", "Precv_init")
NEED_ADDRESS = ("Get_address", "Free_mem", "Win_detach", "_end", "Fetch_and_op", "Compare_and_swap", "Info_set_hex")
KEEP_LEADING_BLANKS = ("_set_name", "Add_error_string")


@dataclass
class Crossing:
    declared: str  # the Fortran procedure's parameter, in C
    argument: str
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)  # these see the C function's result as `outcome`


def at_root(function: Function, amount: str) -> str:
    """The arrays of MPI_Comm_spawn may hold anything on the other ranks."""
    return f"(shape_of(*comm).rank == *root ? {amount} : 0)" if function.parameter("root") else amount


def handle_array_length(function: Function, array: Parameter) -> str:
    if array.length and not function.parameter(array.length):
        length = f"shape_of(*comm).{array.length}"
        return f"(sendbuf_ == MPI_IN_PLACE ? 0 : {length})" if array.name == "sendtypes" else length
    return at_root(function, "*" + (array.length or ("count" if function.parameter("count") else "max_datatypes")))


def cross_handle(function: Function, parameter: Parameter) -> Crossing:
    name, c_type = parameter.name, HANDLES[parameter.handle or ""]
    declared = f"MPI_Fint *{name}"
    if parameter.is_array:
        length = handle_array_length(function, parameter)
        before = [f"struct handles {name}_;", f"handles_open(&{name}_, {name}, {length});"]
        after = [f"handles_close(&{name}_, {'NULL' if parameter.is_input else name});"]
        return Crossing(declared, f"{name}_.items", before, after)
    before = [f"{c_type} {name}_ = AS_HANDLE({c_type}, *{name});"]
    if parameter.is_input:
        return Crossing(declared, name + "_", before)
    return Crossing(declared, f"&{name}_", before, [f"*{name} = (MPI_Fint)HANDLE_BITS({name}_);"])


def cross_buffer(function: Function, buffer: Parameter, has_descriptor: bool) -> Crossing:
    name, is_written = buffer.name, str(buffer.direction != "const").lower()
    if not has_descriptor:
        return Crossing(f"void *{name}", name + "_", [f"void *{name}_ = buffer_from({name});"])
    if any(part in function.name for part in NEED_ADDRESS):
        address = f"buffer_from({name}->base)"
    elif any(part in function.name for part in NEED_CONTIGUOUS):
        address = f"section_as_block(&sections, {name})"
    elif buffer.arguments and function.chapter != "coll":
        count, datatype = buffer.arguments
        may_copy = not outlives_call(function) or (bool(request_of(function)) and function.chapter != "rma")
        address = f"section_as_type(&sections, {name}, {is_written}, &{count}_, &{datatype}_, {str(may_copy).lower()})"
    else:
        address = f"section_as_copy(&sections, {name}, {is_written})"
    return Crossing(f"const struct descriptor *{name}", name + "_", [f"void *{name}_ = {address};"])


def cross_string(function: Function, parameter: Parameter) -> Crossing:
    name, declared = parameter.name, f"char *{parameter.name}"
    if parameter.is_input:
        trims = str(not function.name.endswith(KEEP_LEADING_BLANKS)).lower()
        return Crossing(declared, name + "_", [f"char *{name}_ = string_from({name}, {name}_length, {trims});"],
                        [f"free({name}_);"])
    limit = function.parameter(parameter.length or "")
    before = [f"char *{name}_ = string_room({'*' + limit.name if limit else parameter.length});"]
    is_given = "!outcome" + " && *flag" * bool(function.parameter("flag"))
    if limit and limit.direction == "inout":
        before.append(f"bool has_room = *{limit.name} > 0;")
        is_given += " && has_room"
    after = [f"if ({is_given})", f"    string_to({name}, {name}_length, {name}_);", f"free({name}_);"]
    return Crossing(declared, name + "_", before, after)


def cross_string_list(function: Function, parameter: Parameter) -> Crossing:
    name = parameter.name
    amount = at_root(function, "*count" if function.parameter("count") else "1")
    c_type, helper = {"argv": ("char **", "arguments"), "array_of_commands": ("char **", "commands"),
                      "array_of_argv": ("char ***", "argument_table")}[name]
    release = "argument_table_free" if parameter.kind == "string_table" else "strings_free"
    before = [f"{c_type}{name}_ = {helper}_from({name}, {name}_length, {amount});"]
    return Crossing(f"char *{name}", name + "_", before, [f"{release}({name}_);"])


def cross_pointer(function: Function, parameter: Parameter, is_f08: bool) -> Crossing:
    name, declared = parameter.name, f"{integer_type(function, parameter)} *{parameter.name}"
    if name == "attribute_val":
        holder, key = function.parameters[:2]
        attribute = f"KIND_{holder.kind.upper()}, *{holder.name}, {key.name}_"
        if parameter.is_input:
            after = ["if (!outcome)", f"    ferry_bindings_mark_integer({attribute});"]
            return Crossing(declared, f"(void *)(intptr_t)*{name}", [], after)
        after = ["if (!outcome && *flag)", f"    *{name} = ferry_bindings_attribute({attribute}, {name}_);"]
        return Crossing(declared, f"&{name}_", [f"void *{name}_;"], after)
    if name == "buffer_addr":  # Outside mpi_f08 it is the buffer itself, and not a pointer.
        return Crossing(f"void **{name}", f"&{name}_", [f"void *{name}_;"],
                        ["if (!outcome)", f"    *{name} = buffer_to({name}_);"] if is_f08 else [f"(void){name};"])
    return Crossing(declared, f"(void *)(intptr_t)*{name}" if parameter.is_input else name)


def cross_integer(function: Function, parameter: Parameter) -> Crossing:
    name, c_type = parameter.name, integer_type(function, parameter)
    declared = f"{c_type} *{name}"
    if parameter.kind == "index":
        # A call may fail before it has set anything.
        preset, amount = ("outcount", "*outcount") if parameter.is_array else (name, "1")
        return Crossing(declared, name, [f"*{preset} = MPI_UNDEFINED;"], [f"count_from_one({name}, {amount});"])
    if is_old(function) and parameter.kind in ("aint", "span") and parameter.is_array:
        return Crossing(declared, name + "_", [f"MPI_Aint *{name}_ = addresses_from({name}, *count);"],
                        [f"free({name}_);"])
    if is_old(function) and parameter.kind == "aint" and not parameter.is_input:
        return Crossing(declared, f"&{name}_", [f"MPI_Aint {name}_ = 0;"], [f"*{name} = (int){name}_;"])
    if parameter.direction == "inout" and any(each.length == name for each in function.parameters):
        # The size of a string, which in C counts the terminator.
        is_given = "!outcome" + " && *flag" * bool(function.parameter("flag"))
        return Crossing(declared, f"&{name}_", [f"int {name}_ = *{name} + (*{name} > 0 && *{name} < INT_MAX);"],
                        [f"if ({is_given})", f"    *{name} = {name}_ - 1;"])
    if name == "array_of_errcodes":
        return Crossing(declared, f"errcodes_from({name})")
    if parameter.is_array or not parameter.is_input or name.startswith("logical_") and parameter.kind == "logical":
        return Crossing(declared, name)
    if name.endswith("keyval"):
        return Crossing(declared, name + "_", [f"int {name}_ = keyval_from(*{name});"])
    if parameter.kind in WIDE_INTS:
        return Crossing(declared, name + "_", [f"int64_t {name}_ = *{name};"])
    return Crossing(declared, "*" + name)


def cross(function: Function, parameter: Parameter, is_f08: bool) -> Crossing:
    name, kind = parameter.name, parameter.kind
    if parameter.handle:
        return cross_handle(function, parameter)
    if kind == "absent":
        return Crossing("", "0")
    if kind == "buffer":
        return cross_buffer(function, parameter, is_f08)
    if kind == "string":
        return cross_string(function, parameter)
    if kind in ("strings", "string_table"):
        return cross_string_list(function, parameter)
    if kind == "pointer":
        return cross_pointer(function, parameter, is_f08)
    if kind in ("status", "weights"):
        return Crossing(f"void *{name}", f"{kind}_from({name})")
    if kind == "callback":
        return Crossing(parameter.arguments[0] + name, name)
    if kind in ("ranges", "f_status", "f08_status"):
        return Crossing(f"void *{name}", name)
    if kind == "c":
        raise ValueError(f"Fortran has no form of {function.name}'s {name}; mark the function c_only")
    return cross_integer(function, parameter)
