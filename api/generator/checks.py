"""Writes the statements that resolve an entry point's handles and check its arguments."""

from .table import Function, Parameter, null_handle

SCOPES = ("comm", "win", "file", "session")
LENGTHS = {
    "peers": "comm_->remote->size",
    "members": "comm_->local->size",
    "indegree": "comm_->indegree",
    "outdegree": "comm_->outdegree",
}
COUNTS_WHEN = {
    "root": "is_root(comm_, root)",
    "leaf": "is_leaf(comm_, root)",
    "party": "root != MPI_PROC_NULL",
    "after_first": "(comm_->rank > 0 || sendbuf == MPI_IN_PLACE)",
    "operand": "op != MPI_NO_OP",
}
COMM_SORTS = {"intracomm": "comm_is_inter", "intercomm": "!comm_is_inter"}


def refuse(condition: str, error: str) -> list[str]:
    return [f"if (unlikely({condition}))", f"    return call_fail(scope, {error});"]


def indented(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines]


def counts(name: str) -> str:
    return f"(struct counts){{{name}, sizeof *{name} == 8}}"


def length_of(function: Function, array: Parameter) -> str:
    length = array.length or ""
    return length if function.parameter(length) else LENGTHS[length]


def is_resolved(parameter: Parameter) -> bool:
    """Whether the worker gets an object in place of this handle."""
    return bool(parameter.handle) and not parameter.is_array and parameter.direction in ("", "use", "free")


def scope_parameter(function: Function) -> Parameter | None:
    """The parameter whose error handler deals with the call's errors."""
    if function.has("file_errors"):
        return None
    return next((each for each in function.parameters if is_resolved(each) and each.handle in SCOPES), None)


def look_up(parameter: Parameter, committed: bool, is_unused: str = "") -> list[str]:
    """Under the condition `is_unused`, the null datatype stands for MPI_BYTE."""
    name, kind = parameter.name, parameter.handle or ""
    handle = "*" * bool(parameter.direction) + name
    lines = refuse(f"!{name}", f'bad_pointer("{name}")') if parameter.direction else []
    lines.append(f"{name}_ = handle_find(KIND_{kind.upper()}, HANDLE_BITS({handle}));")
    if is_unused:
        is_null = f"unlikely(!{name}_) && {handle} == MPI_DATATYPE_NULL"
        lines += [f"if ({is_null} && {is_unused})", f"    {name}_ = type_byte;"]
    error = f'bad_handle(KIND_{kind.upper()}, "{name}", HANDLE_BITS({handle}))'
    if "unchecked" not in parameter.words:
        lines += refuse(f"!{name}_" + f" && {handle} != {null_handle(kind)}" * parameter.optional, error)
    return lines + refuse(f"!{name}_->committed", f'bad_uncommitted("{name}")') * committed


def check_handle(function: Function, parameter: Parameter) -> list[str]:
    name = parameter.name
    lines = [f"struct {parameter.handle} *{name}_;", *look_up(parameter, parameter.kind == "committed_type")]
    if parameter is scope_parameter(function):
        lines.append(f"scope = {name}_ ? (struct scope *){name}_ : scope;")
    if parameter.kind in COMM_SORTS:
        lines += refuse(f"{COMM_SORTS[parameter.kind]}({name}_)", f'bad_comm_sort("{name}", {name}_)')
    return lines


def check_value(function: Function, parameter: Parameter) -> list[str]:
    name, kind = parameter.name, parameter.kind
    if parameter.is_array:
        if not parameter.length or kind == "status":
            return []
        length = length_of(function, parameter)
        lines = refuse(f"!{name} && {length} > 0", f'bad_pointer("{name}")')
        arguments = f"{counts(name)}, {length}"
        if kind == "count":
            lines += refuse(f"first_negative({arguments}) >= 0", f'bad_counts("{name}", {arguments})')
        return lines
    if kind == "status":
        needed = parameter.direction != "out"
        return refuse(f"!{name} || {name} == MPI_STATUS_IGNORE", f'bad_pointer("{name}")') * needed
    if kind in ("buffer", "weights", "c") or parameter.optional:
        return []
    if kind == "string" or not parameter.is_input:
        return refuse(f"!{name}", f'bad_pointer("{name}")')
    if kind in ("count", "length", "natural"):
        error = "MPI_ERR_ARG" if kind == "natural" else "MPI_ERR_COUNT"
        return refuse(f"{name} < 0", f'bad_negative({error}, "{name}", {name})')
    if kind in ("dest", "source", "root"):
        error = "MPI_ERR_ROOT" if kind == "root" else "MPI_ERR_RANK"
        return refuse(f"!is_valid_{kind}(comm_, {name})", f'bad_rank({error}, "{name}", {name}, comm_)')
    if kind in ("tag", "any_tag"):
        return refuse(f"{name} < 0" + f" && {name} != MPI_ANY_TAG" * (kind == "any_tag"), f'bad_tag("{name}", {name})')
    return []


def check_buffer(function: Function, buffer: Parameter) -> list[str]:
    """Checks a buffer together with the count and the type that describe it."""
    name = buffer.name
    count, datatype, *displacements = (each for word in buffer.arguments if (each := function.parameter(word)))
    lines = check_value(function, count) + [line for each in displacements for line in check_value(function, each)]
    if datatype.is_array:
        arguments = f"{counts(count.name)}, {datatype.name}, {length_of(function, count)}"
        lines += check_value(function, datatype)
        return lines + refuse(f"first_unusable_type({arguments}) >= 0", f'bad_types("{datatype.name}", {arguments})')
    amount = count.name
    if count.is_array:
        amount = f"largest_count({counts(count.name)}, {length_of(function, count)})"
    lines += look_up(datatype, committed=True, is_unused=f"{amount} == 0")
    arguments = f"{name}, {amount}, {datatype.name}_"
    return lines + refuse(f"!is_valid_buffer({arguments})", f'bad_buffer("{name}", {arguments})')


def buffer_condition(function: Function, buffer: Parameter) -> str:
    """When the buffer counts, or "" if it always does."""
    conditions = [COUNTS_WHEN[word] for word in buffer.words if word != "in_place"]
    if "in_place" in buffer.words:
        allowed = "comm_->rank == root && " * bool(function.parameter("root")) + "!comm_is_inter(comm_)"
        conditions.append(f"!({buffer.name} == MPI_IN_PLACE && {allowed})")
    return " && ".join(conditions)


def check_buffers(function: Function) -> list[str]:
    buffers = [each for each in function.parameters if each.kind == "buffer" and each.arguments]
    lines: list[str] = []
    ignored: dict[str, list[str]] = {}
    for name in dict.fromkeys(buffer.arguments[1] for buffer in buffers):
        if (datatype := function.parameter(name)) and not datatype.is_array:
            lines.append(f"struct type *{name}_ = type_byte;")
    for buffer in buffers:
        condition, checks = buffer_condition(function, buffer), check_buffer(function, buffer)
        lines += [f"if ({condition}) {{", *indented(checks), "}"] if condition else checks
        ignored.setdefault(buffer.arguments[0], []).append(condition)
    for name, conditions in ignored.items():
        if all(conditions) and (count := function.parameter(name)) and not count.is_array:
            lines += [f"if ({' && '.join(f'!({each})' for each in conditions)})", f"    {name} = 0;"]
    # MPI_IN_PLACE moves the description of the data to the other buffer, unless both share it.
    for buffer in buffers:
        shared = sum(buffer.arguments[1] == other.arguments[1] for other in buffers) > 1
        if "in_place" in buffer.words and not shared and function.parameter("op"):
            count, datatype = (each for word in buffer.arguments if (each := function.parameter(word)))
            checks = check_value(function, count) + look_up(datatype, committed=True)
            lines += [f"if ({buffer.name} == MPI_IN_PLACE) {{", *indented(checks), "}"]
    return lines


def check_passed_handler(function: Function, handler: Parameter) -> list[str]:
    """A call that makes an object out of nothing raises its errors on the handler that the object is to have."""
    kind = (function.parameters[-1].handle or "").upper()
    return check_handle(function, handler) + [
        f"struct scope unborn = {{.kind = KIND_{kind}, .errhandler = errhandler_}};",
        "scope = errhandler_ ? &unborn : scope;",
    ]


def check_arguments(function: Function) -> list[str]:
    scope = scope_parameter(function)
    lines = check_handle(function, scope) if scope else []
    if function.has("refused"):
        return lines
    if (handler := function.parameter("errhandler")) and function.parameters[-1].handle in SCOPES:
        scope, lines = handler, check_passed_handler(function, handler)
    if function.name.split("_")[1] in ("Neighbor", "Ineighbor"):
        lines += refuse("!comm_->topology", 'bad_topology("comm")')
    described = {name for each in function.parameters if each.kind == "buffer" for name in each.arguments}
    for parameter in function.parameters:
        if parameter is not scope and parameter.name not in described:
            lines += check_handle(function, parameter) if is_resolved(parameter) else check_value(function, parameter)
    return lines + check_buffers(function)
