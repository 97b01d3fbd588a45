"""Reads the table of MPI functions. api/README.md describes its format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

# Each kind of handle: its C type, and the struct that it stands for.
HANDLES = {
    "comm": "MPI_Comm",
    "errhandler": "MPI_Errhandler",
    "file": "MPI_File",
    "group": "MPI_Group",
    "info": "MPI_Info",
    "message": "MPI_Message",
    "op": "MPI_Op",
    "request": "MPI_Request",
    "session": "MPI_Session",
    "type": "MPI_Datatype",
    "win": "MPI_Win",
}
NARROWED_HANDLES = {"intracomm": "comm", "intercomm": "comm", "committed_type": "type"}
INTS = {"int", "logical", "index", "natural", "length", "dest", "source", "root", "tag", "any_tag"}
# Integers that may need 64 bits: the C type in the ordinary form, and in the large-count form.
WIDE_INTS = {
    "count": ("int", "MPI_Count"),
    "number": ("int", "MPI_Count"),
    "displacement": ("int", "MPI_Aint"),
    "span": ("MPI_Aint", "MPI_Count"),
    "aint": ("MPI_Aint", "MPI_Aint"),
    "offset": ("MPI_Offset", "MPI_Offset"),
    "large": ("MPI_Count", "MPI_Count"),
}
POINTEES = {"buffer": "void", "pointer": "void", "string": "char", "status": "MPI_Status", "weights": "int"}

PARAMETER = re.compile(
    r"(?P<name>\w+): (?:(?P<direction>const|out|inout|use|free) )?(?P<kind>\w+)(?P<optional>\?)?"
    r"(?:\((?P<arguments>.*)\))?(?:\[(?P<length>\w*)\])?(?P<words>(?: \w+)*)"
)


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str
    direction: str = ""
    optional: bool = False
    arguments: tuple[str, ...] = ()
    length: str | None = None  # None for a scalar, and "" for an array whose length the table cannot state
    words: tuple[str, ...] = ()

    @property
    def handle(self) -> str | None:
        kind = NARROWED_HANDLES.get(self.kind, self.kind)
        return kind if kind in HANDLES else None

    @property
    def is_array(self) -> bool:
        return self.length is not None and self.kind != "string"

    @property
    def is_input(self) -> bool:
        return self.direction in ("", "const")

    @property
    def widens(self) -> bool:
        return self.kind in WIDE_INTS and len(set(WIDE_INTS[self.kind])) == 2

    def c_type(self, large: bool) -> str:
        """The type that mpi.h declares, with "{}" where the name goes."""
        if self.kind == "c":
            spelled = self.arguments[0]
            if "(*)" in spelled:
                return spelled.replace("(*)", "{}[]")
            return spelled + ("{}" if spelled.endswith("*") else " {}")
        if self.kind in POINTEES:
            is_const = self.direction == "const" or (self.is_input and POINTEES[self.kind] != "void")
            return f"{'const ' * is_const}{POINTEES[self.kind]} *{{}}"
        base = HANDLES[self.handle] if self.handle else "int" if self.kind in INTS else WIDE_INTS[self.kind][large]
        if self.is_array:
            return f"{'const ' * self.is_input}{base} {{}}[]"
        return f"{base} {'*' * (not self.is_input)}{{}}"


@dataclass(frozen=True)
class Function:
    name: str  # with its MPI_ or MPIX_ prefix
    chapter: str
    parameters: tuple[Parameter, ...]
    attributes: dict[str, str]
    worker: str  # the hand-written function that it calls
    form: str = ""  # for collectives: BLOCKING, NONBLOCKING or PERSISTENT
    large: bool = False

    @property
    def returns(self) -> str:
        return self.attributes.get("returns", "int")

    def has(self, attribute: str) -> bool:
        return attribute in self.attributes

    def parameter(self, name: str) -> Parameter | None:
        return next((each for each in self.parameters if each.name == name), None)

    def prototype(self, prefix: str = "") -> str:
        declared = [each.c_type(self.large).format(each.name) for each in self.parameters]
        declared += ["..."] * self.has("variadic")
        return f"{self.returns} {prefix}{self.name}({', '.join(declared) or 'void'})"


def null_handle(kind: str) -> str:
    return HANDLES[kind].upper() + "_NULL"


def parse_parameter(text: str) -> Parameter:
    found = PARAMETER.fullmatch(text)
    if not found or found["kind"] not in {*HANDLES, *NARROWED_HANDLES, *INTS, *WIDE_INTS, *POINTEES, "c"}:
        raise ValueError(f"cannot read the parameter '{text}'")
    arguments = tuple(found["arguments"].split(", ")) if found["arguments"] else ()
    direction, words = found["direction"] or "", tuple(found["words"].split())
    optional = bool(found["optional"])
    return Parameter(found["name"], found["kind"], direction, optional, arguments, found["length"], words)


def parse_function(entry: str, chapter: str) -> Function:
    found = re.fullmatch(r"(\w+)\((.*)\)((?: [\w=*]+)*)", entry)
    if not found:
        raise ValueError(f"cannot read the entry '{entry}'")
    parameters = tuple(map(parse_parameter, re.split(r", (?=\w+:)", found[2]))) if found[2] else ()
    attributes = {word.partition("=")[0]: word.partition("=")[2] for word in found[3].split()}
    stem = found[1].removeprefix("MPIX_")
    name = "MPI_" + stem if stem == found[1] else found[1]
    return Function(name, chapter, parameters, attributes, "ferry_" + attributes.get("as", stem.lower()))


def forms(function: Function) -> Iterator[Function]:
    """Every C function that one entry stands for."""
    family = [function]
    if function.has("collective"):
        request, info = Parameter("request", "request", "out"), Parameter("info", "info", optional=True)
        given, immediate = function.parameters, "MPI_I" + function.name.removeprefix("MPI_").lower()
        family = [
            replace(function, form="BLOCKING"),
            replace(function, form="NONBLOCKING", name=immediate, parameters=(*given, request)),
            replace(function, form="PERSISTENT", name=function.name + "_init", parameters=(*given, info, request)),
        ]
    for member in family:
        yield member
        if any(each.widens for each in member.parameters) and not member.has("removed"):
            yield replace(member, name=member.name + "_c", large=True)


def read_functions(folder: Path) -> list[Function]:
    functions: list[Function] = []
    for path in sorted(folder.glob("*.txt")):
        for entry in re.sub(r"\n +", " ", path.read_text()).splitlines():
            if entry and not entry.startswith("#"):
                functions += forms(parse_function(entry, path.stem))
    return functions
