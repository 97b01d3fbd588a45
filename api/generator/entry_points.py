"""Writes the MPI_ and PMPI_ entry points, and the prototypes of the workers that they call."""

from .checks import check_arguments, counts, indented, is_resolved
from .header import handle_family
from .table import HANDLES, WIDE_INTS, Function, Parameter, null_handle

NOTICE = "/* Generated from the API table. Do not edit. */"


def for_abi_of(function: Function, lines: list[str]) -> list[str]:
    return ["#ifdef FERRY_MPICH_ABI", *lines, "#endif", ""] if function.has("mpich") else lines


def is_wide_result(parameter: Parameter) -> bool:
    return parameter.kind in WIDE_INTS and not parameter.is_array and not parameter.is_input


def is_new_handle(parameter: Parameter) -> bool:
    return bool(parameter.handle) and not parameter.is_array and parameter.direction == "out"


def is_counts(parameter: Parameter) -> bool:
    return parameter.widens and parameter.is_array and parameter.is_input


def worker_parameter(parameter: Parameter) -> str:
    name = parameter.name
    if is_resolved(parameter) or is_new_handle(parameter):
        return f"struct {parameter.handle} *{'*' * is_new_handle(parameter)}{name}"
    if is_counts(parameter):
        return f"struct counts {name}"
    if parameter.kind in WIDE_INTS and not parameter.is_array:
        return f"int64_t {'*' * is_wide_result(parameter)}{name}"
    if parameter.kind == "pointer" and parameter.direction == "out":
        return f"void **{name}"
    return parameter.c_type(large=False).format(name)


def worker_prototype(function: Function) -> str:
    declared = list(map(worker_parameter, function.parameters))
    declared += ["enum coll_form form", "struct request **request"] * bool(function.form)
    return f"{function.returns} {function.worker}({', '.join(declared) or 'void'});"


def worker_header(functions: list[Function]) -> str:
    workers: dict[str, str] = {}
    for function in sorted(functions, key=lambda each: each.has("as")):
        if function.has("inline"):
            workers[function.worker] = ""
        elif not function.has("refused") and function.form in ("", "BLOCKING"):
            workers.setdefault(function.worker, worker_prototype(function))
    prototypes = for_abi_of(functions[0], list(filter(None, workers.values())))
    return "\n".join([NOTICE, "#pragma once", '#include "object/arguments.h"', "", *prototypes, ""])


def argument(parameter: Parameter) -> str:
    if is_wide_result(parameter) or is_new_handle(parameter):
        return f"&{parameter.name}_"
    if is_resolved(parameter):
        return parameter.name + "_"
    return counts(parameter.name) if is_counts(parameter) else parameter.name


def worker_call(function: Function) -> str:
    arguments = [argument(each) for each in function.parameters]
    if function.form:
        added = {"BLOCKING": 0, "NONBLOCKING": 1, "PERSISTENT": 2}[function.form]
        arguments = arguments[: len(arguments) - added] + ["COLL_" + function.form, "&request_" if added else "NULL"]
    return f"{function.worker}({', '.join(arguments)})"


def before_call(parameter: Parameter) -> list[str]:
    name = parameter.name
    if is_wide_result(parameter):
        return [f"int64_t {name}_ = {'*' + name if parameter.direction == 'inout' else 0};"]
    return [f"struct {parameter.handle} *{name}_ = NULL;"] * is_new_handle(parameter)


def after_call(parameter: Parameter) -> list[str]:
    name, kind = parameter.name, parameter.handle or ""
    if is_wide_result(parameter):
        return ["if (!outcome)", f"    *{name} = sizeof *{name} == sizeof(int) ? int_or_undefined({name}_) : {name}_;"]
    if is_new_handle(parameter):
        published = f"AS_HANDLE({HANDLES[kind]}, object_publish((struct object *){name}_, KIND_{kind.upper()}))"
        return [f"*{name} = {name}_ ? {published} : {null_handle(kind)};"]
    if parameter.direction == "free":
        closing = [f"object_close((struct object *){name}_);", f"*{name} = {null_handle(kind)};"]
        return ["if (!outcome) {", *indented(closing), "}"]
    return []


def room_checks(function: Function) -> list[str]:
    """Inline functions check only when their pool is empty, and queries must work while a program recovers."""
    if function.has("inline") or "get" in function.name.split("_"):
        return []
    kinds = [f"KIND_{each.handle}".upper() for each in function.parameters if is_new_handle(each)]
    failure = "    return call_fail(scope, MPI_ERR_NO_MEM);"
    return [line for kind in kinds for line in (f"if (object_make_room({kind}, 1))", failure)]


def is_express(function: Function) -> bool:
    return function.has("express") and not function.name.endswith("_c")


def body(function: Function, index: int) -> list[str]:
    if function.has("plain"):
        return [f"return {worker_call(function)};"]
    lines = [f'static const struct call call = {{{index}, "{function.name}"}};']
    lines += [f"(void){each.name};" for each in function.parameters] * function.has("refused")
    caller = "this_thread.caller" if is_express(function) else "__builtin_return_address(0)"
    lines.append(f"call_enter(&call, {caller});")
    if function.has("tool"):
        return lines + [f"return call_leave({worker_call(function)});"]
    is_about_files = function.has("file_errors") or any(each.kind == "file" for each in function.parameters)
    lines.append(f"struct scope *scope = {'&default_file_scope' if is_about_files else 'NULL'};")
    lines += check_arguments(function)
    if function.has("refused"):
        return lines + ["return call_fail(scope, bad_extension());"]
    lines += room_checks(function)
    lines += [line for each in function.parameters for line in before_call(each)]
    lines.append(f"int outcome = {worker_call(function)};")
    lines += [line for each in function.parameters for line in after_call(each)]
    return lines + ["return unlikely(outcome) ? call_fail(scope, outcome) : call_leave(MPI_SUCCESS);"]


def definition(prototype: str, name: str, lines: list[str]) -> list[str]:
    return [prototype, "{", *indented(lines), "}", f"WEAK_ALIAS({name}, P{name});", ""]


def express_entry(function: Function, lines: list[str]) -> list[str]:
    """The general form is a function apart, so that the express one need not save registers for it."""
    general = f"general_{function.name}"
    arguments = ", ".join(each.name for each in function.parameters)
    express = function.worker.replace("ferry_", "express_", 1)
    trial = [f"if (likely(express_enter()) && express_leave({express}({arguments})))", "    return MPI_SUCCESS;",
             "this_thread.caller = __builtin_return_address(0);", f"return {general}({arguments});"]
    prototype = function.prototype("P")
    head = f"static NOINLINE int {general}{prototype[prototype.index('('):]}"
    return [head, "{", *indented(lines), "}", "", *definition(prototype, function.name, trial)]


def entry(function: Function, index: int) -> list[str]:
    lines = body(function, index)
    if is_express(function):
        return express_entry(function, lines)
    return definition(function.prototype("P"), function.name, lines)


def chapter_source(chapter: str, functions: list[Function]) -> str:
    lines = [NOTICE, '#include "api/entry.h"', f'#include "generated/{chapter}.h"']
    for attribute, header in ("inline", "fast_calls.h"), ("express", "express.h"):
        lines += [f'#include "{chapter}/{header}"'] * any(f.has(attribute) and f.chapter == chapter for f in functions)
    for index, function in enumerate(functions):
        if function.chapter == chapter:
            lines += for_abi_of(function, entry(function, index))
    return "\n".join(lines)


def conversions_source() -> str:
    lines = [NOTICE, '#include "api/entry.h"', ""]
    for kind, c_type in HANDLES.items():
        family = handle_family(kind)
        for to_int, from_int in ("toint", "fromint"), ("c2f", "f2c"):
            to_int, from_int = f"{family}_{to_int}", f"{family}_{from_int}"
            lines += [f"#undef {prefix}{name}" for prefix in ("", "P") for name in (to_int, from_int)]
            lines += definition(f"EXPORT int P{to_int}({c_type} handle)", to_int, ["return (int)HANDLE_BITS(handle);"])
            lines += definition(f"EXPORT {c_type} P{from_int}(int number)", from_int,
                                [f"return AS_HANDLE({c_type}, number);"])
    return "\n".join(lines)


def function_list(functions: list[Function]) -> str:
    """X-macro rows, in the order of `struct call`'s indices."""
    return "".join(f"MPI_FUNCTION({each.name})\n" for each in functions)
