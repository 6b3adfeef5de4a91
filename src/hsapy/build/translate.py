"""Joins the core's modules into one Cython unit, in which every name has a C type.

`core/c.pyi` describes the dialect. Function bodies pass through nearly as they are; imports, classes, constants and
signatures become Cython declarations.
"""

import ast
import ctypes
import struct
from pathlib import Path
from typing import Any, NamedTuple

from ..abi import model

_PROLOGUE = """\
# cython: language_level=3, infer_types=True, cdivision=True, boundscheck=False, wraparound=False
from libc.stdint cimport *
from cython cimport address, bint, cast, declare, sizeof"""
_SCALARS = {f"{kind}{bits}": f"{c}{bits}_t" for kind, c in (("u", "uint"), ("i", "int")) for bits in (8, 16, 32, 64)}
_SCALARS |= {"int": "int64_t", "bool": "bint", "None": "void"}
_POINTERS = {"bytes": "char*", "Raw": "void*"}
_INTRINSICS = ("address", "array_at", "at", "blank", "field", "inline", "nth", "raw", "sizeof", "word")


class DialectError(Exception):
    """The core's source uses something that has no meaning in C."""


class Native(NamedTuple):
    name: str
    pointers: list[bool]  # Which of its parameters are pointers.


class Translation:
    def __init__(self, folder: Path) -> None:
        self.natives: dict[str, Native] = {}
        self._owners: dict[str, str] = {}  # All modules share one namespace.
        self._formulas: dict[str, ast.expr] = {}  # Of the core's own constants.
        self._imported: dict[str, Any] = {}  # What the modules take from `abi`.
        self._classes: dict[str, ast.ClassDef] = {}
        self._typedefs: dict[str, str] = {}  # Names by declarations, which have {} for the name.
        self._defined: set[str] = set()
        self._types: list[str] = []
        self._external: list[str] = []
        self._definitions: list[str] = []
        paths = [folder / "c.pyi", *sorted(folder.rglob("*.py"))]
        modules = {str(path.relative_to(folder)): ast.parse(path.read_text()) for path in paths}
        for name, module in modules.items():
            self._collect(name, module)
        self._constants = {name: self._evaluate(formula) for name, formula in self._formulas.items()}
        for name, module in modules.items():
            for statement in module.body:
                self._translate(statement, external=name == "c.pyi")

    def text(self) -> str:
        constants = [
            f'const {_type_for(value)} {name} "(({_type_for(value)}){value:#x})"'
            for name, value in self._constants.items()
        ]
        return "\n".join(
            [
                _PROLOGUE,
                *(f"cdef struct {name}" for name in self._classes if self._is_own(name)),
                *self._types,
                'cdef extern from "glue.h" nogil:',
                *(f"    {line}" for line in [*constants, *self._external]),
                *self._definitions,
            ]
        )

    def _collect(self, file: str, module: ast.Module) -> None:
        for statement in module.body:
            match statement:
                case ast.ImportFrom(module=str(origin)) if origin.startswith("abi"):
                    for alias in statement.names:
                        self._import(f"hsapy.{origin}", alias)
                case ast.ClassDef(name=name) if "Struct" in map(ast.unparse, statement.bases):
                    self._claim(name, file)
                    self._classes[name] = statement
                case ast.AnnAssign(target=ast.Name(name), annotation=ast.Name("Final"), value=ast.expr() as value):
                    self._claim(name, file)
                    self._formulas[name] = value
                case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(name)]):
                    self._claim(name, file)

    def _import(self, module: str, alias: ast.alias) -> None:
        found = getattr(__import__(module, fromlist=[alias.name]), alias.name)
        if self._imported.setdefault(alias.asname or alias.name, found) is not found:
            raise DialectError(f"{alias.asname or alias.name} is imported with two meanings")

    def _claim(self, name: str, file: str) -> None:
        if self._owners.setdefault(name, file) != file:
            raise DialectError(f"{name} is defined in both {self._owners[name]} and {file}")

    def _evaluate(self, expression: ast.expr) -> int:
        names = [node.id for node in ast.walk(expression) if isinstance(node, ast.Name) and node.id in self._formulas]
        values = {name: self._evaluate(self._formulas[name]) for name in names}
        return int(eval(ast.unparse(expression), self._imported | values))

    def _translate(self, statement: ast.stmt, external: bool) -> None:
        match statement:
            case ast.ClassDef(name=name) if name in self._classes:
                self.struct(name)
            case ast.FunctionDef(name=name) if external and name not in _INTRINSICS:
                self._external.append(self._signature(statement))
            case ast.AnnAssign(target=ast.Name(name), value=None) if external and name != "NULL":
                self._external.append(f"{self.c_type(statement.annotation)} {name}")
            case ast.FunctionDef():
                self._function(statement)
            case ast.Assign(targets=[ast.Name(name)], value=ast.Call(func=ast.Name("blank"), args=[ast.Name(kind)])):
                self._definitions.append(f"cdef {self.struct(kind)} {name}[1]")
            case ast.ImportFrom() | ast.Expr(ast.Constant()) | ast.AnnAssign(annotation=ast.Name("Final")):
                pass
            case _ if not external:  # Cython would put it in the module's initialiser, which never runs.
                raise DialectError(f"this cannot stand outside a function: {ast.unparse(statement)}")

    def _signature(self, function: ast.FunctionDef) -> str:
        parameters = [f"{self.c_type(a.annotation)} {a.arg}" for a in function.args.args]
        parameters += ["..."] * bool(function.args.vararg)
        return f"{self.c_type(function.returns)} {function.name}({', '.join(parameters)})"

    def _function(self, function: ast.FunctionDef) -> None:
        if function.name not in _INTRINSICS:
            types = [self.c_type(parameter.annotation) for parameter in function.args.args]
            self.natives[function.name] = Native(function.name, [name not in _SCALARS.values() for name in types])
            body = function.body[1:] if ast.get_docstring(function) else function.body
            text = ast.unparse(_BodyRewriter(self).visit(ast.Module(body or [ast.Pass()], [])))
            self._definitions.append(
                f"cdef {'inline ' * len(function.decorator_list)}{self._signature(function)} noexcept nogil:"
            )
            self._definitions += [f"    {line}" for line in text.splitlines()]

    def constant(self, node: ast.Name | ast.Attribute) -> str | None:
        """The C name of a number that comes from `abi`, if `node` is one."""
        root, *path = ast.unparse(node).split(".")
        if root not in self._imported or not isinstance(value := eval(ast.unparse(node), dict(self._imported)), int):
            return None
        name = "_".join([root, *path])
        self._constants[name] = int(value)
        return name

    def c_type(self, annotation: ast.expr | None) -> str:
        """One word that names the annotation's type."""
        match annotation:
            case ast.Constant(str(quoted)):
                return self.c_type(ast.parse(quoted, mode="eval").body)
            case ast.Name() | ast.Constant() if ast.unparse(annotation) in _SCALARS:
                return _SCALARS[ast.unparse(annotation)]
            case ast.Name(name) if name in _POINTERS:
                return self._typedef(f"{_POINTERS[name]} {{}}")
            case ast.Name(name):
                return self._typedef(f"{name if self._is_own(name) else self.struct(name)}* {{}}")
            case ast.Subscript(ast.Name("Inline"), ast.Name(name)):
                return self.struct(name)
            case ast.Subscript(ast.Name("Array"), element):
                return self._typedef(f"{self.c_type(element)}* {{}}")
            case ast.Subscript(ast.Name("Callable"), ast.Tuple([ast.List(parameters), result])):
                listed = ", ".join(map(self.c_type, parameters))
                return self._typedef(f"{self.c_type(result)} (*{{}})({listed}) noexcept nogil")
        raise DialectError(f"{annotation and ast.unparse(annotation)} is not a C type")

    def _field(self, annotation: ast.expr, name: str) -> str:
        match annotation:
            case ast.Subscript(ast.Name("Inline")):
                return f"{self.c_type(annotation)} {name}[1]"  # C makes a pointer of an array wherever it is used.
            case ast.Subscript(ast.Name("Annotated"), ast.Tuple([ast.Subscript(ast.Name("Array"), element), count])):
                return f"{self.c_type(element)} {name}[{self._evaluate(count)}]"
        return f"{self.c_type(annotation)} {name}"

    def _typedef(self, declaration: str) -> str:
        if declaration not in self._typedefs:
            self._typedefs[declaration] = f"type{len(self._typedefs)}"
            self._types.append(f"ctypedef {declaration.format(self._typedefs[declaration])}")
        return self._typedefs[declaration]

    def _is_own(self, name: str) -> bool:
        """Whether the core lays out this struct. Only such a one may be pointed to before it is defined."""
        return name in self._classes and not self._classes[name].keywords

    def struct(self, name: str) -> str:
        """Define a struct, after the types of its fields."""
        if name not in self._classes:
            return self._abi_struct(self._imported[name])
        if name not in self._defined:
            definition = self._classes[name]
            fields = [field for field in definition.body if isinstance(field, ast.AnnAssign)]
            members = [self._field(field.annotation, ast.unparse(field.target)) for field in fields]
            if self._is_own(name):
                self._define(name, f"cdef struct {name}", members)
            else:
                c_name = ast.literal_eval(definition.keywords[0].value)
                self._define(name, f'cdef extern from "glue.h":\n  ctypedef struct {name} "{c_name}"', members)
        return name

    def _abi_struct(self, layout: Any) -> str:
        name = f"abi_{layout.__name__}"
        if name not in self._defined:
            members = self._model_members(layout) if issubclass(layout, model.Struct) else self._ctypes_members(layout)
            self._define(name, f"cdef struct {name}", members)
        return name

    def _define(self, name: str, heading: str, members: list[str]) -> None:
        self._defined.add(name)
        self._types += [f"{heading}:", *(f"    {member}" for member in members or ["pass"])]

    def _ctypes_members(self, layout: Any) -> list[str]:
        members = []
        for name, kind in layout._fields_:
            if issubclass(kind, ctypes.Structure):
                members.append(f"{self._abi_struct(kind)} {name}[1]")
            elif issubclass(kind, ctypes.Array):
                members.append(_member(kind._type_._type_, name, kind._length_))
            else:
                members.append(_member(kind._type_, name, 0))
        return members

    def _model_members(self, layout: type[model.Struct]) -> list[str]:
        """Of each union, only the first member."""
        members = []
        for field, *others in layout.unions:
            if field.record:
                members.append(f"{self._abi_struct(field.record)} {field.name}[1]")
            else:
                members.append(_member(field.type.code, field.name, field.count))
            if spare := max(member.size for member in (field, *others)) - field.size:
                members.append(_member("B", f"{field.name}_rest", spare))
        return members


class _BodyRewriter(ast.NodeTransformer):
    def __init__(self, translation: Translation) -> None:
        self._translation = translation

    def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.AST:
        name = self._translation.constant(node)
        return ast.Name(name) if name else self.generic_visit(node)

    visit_Attribute = visit_Name

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        """Cython would infer a Python object."""
        self.generic_visit(node)
        return ast.Call(ast.Name("cast"), [ast.Name("bint"), node], [])

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        node.annotation = ast.Name(self._translation.c_type(node.annotation))
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> Any:
        match node:
            case ast.Assign([ast.Name(name)], ast.Call(ast.Name("blank"), [ast.Name(kind)])):
                kind = self._translation.struct(kind)
                return ast.parse(f"{name} = declare({kind}[1])\nmemset({name}, 0, sizeof({kind}))").body
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(ast.Name("sizeof"), [ast.Name(kind)]):
                return ast.Call(node.func, [ast.Name(self._translation.struct(kind))], [])
            case ast.Call(ast.Name("nth"), [structs, index]):
                element = ast.Subscript(self.visit(structs), self._cast(ast.Name("int"), index))
                return ast.Call(ast.Name("address"), [element], [])
            case ast.Call(ast.Name("at"), [kind, value]):
                return self._cast(kind, value)
            case ast.Call(ast.Name("array_at"), [kind, value]):
                return self._cast(ast.Subscript(ast.Name("Array"), kind), value)
            case ast.Call(ast.Name("raw"), [value]):
                return self._cast(ast.Name("Raw"), value)
            case ast.Call(ast.Name("word" | "field"), [value]):
                return self._cast(ast.Name("u64"), value)
        return self.generic_visit(node)

    def _cast(self, kind: ast.expr, value: ast.expr) -> ast.Call:
        return ast.Call(ast.Name("cast"), [ast.Name(self._translation.c_type(kind)), self.visit(value)], [])


def _type_for(value: int) -> str:
    return "int64_t" if value < 2**63 else "uint64_t"


def _member(code: str, name: str, count: int) -> str:
    """A field whose elements have the `struct` format `code`."""
    return f"{'' if code.islower() else 'u'}int{8 * struct.calcsize(code)}_t {name}{f'[{count}]' if count else ''}"
