"""The Python reference. It parses the package, which cannot be imported until it is built."""

import ast
import copy
import inspect
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from scripts.reference.page import CannotGenerate, Entry, Member, render

_PREFACE = "The names that the package `xipc` exports. [Python](python.md) shows how to use them."

_Function = ast.FunctionDef | ast.AsyncFunctionDef

# The special methods that a user relies on, and might not expect.
_SPECIAL = {"__call__", "__getitem__", "__iter__", "__aiter__"}


def page(folder: Path) -> str:
    package = _Package(folder)
    sections = {
        "Blocking": package.exports("__init__", prefix=""),
        "With asyncio": package.exports("aio", prefix="aio."),
        "With pytest": [package.entry("pytest_plugin", "xipc_finder", prefix="")],
    }
    return render("Python reference", _PREFACE, sections)


class _Package:
    def __init__(self, folder: Path) -> None:
        files = [*folder.glob("*.py"), *folder.glob("*.pyi")]
        self._modules = {file.stem: ast.parse(file.read_text("utf-8")) for file in files}

    def exports(self, module: str, prefix: str) -> list[Entry]:
        """Functions come first, since `connect` is where a user starts."""
        everything = self._find(module, "__all__")
        if everything is None or not isinstance(everything[1], ast.Assign):
            raise CannotGenerate(f"{module}.py has no __all__")
        names = [name for name in ast.literal_eval(everything[1].value) if name[0] != "_"]
        names.sort(key=lambda name: name[0].isupper())
        return [self.entry(module, name, prefix) for name in names]

    def entry(self, module: str, name: str, prefix: str) -> Entry:
        match self._find(module, name):
            case home, ast.FunctionDef() as function:
                return Entry(prefix + name, f"`{self._signature(home, function)}`", _doc(function))
            case home, ast.ClassDef() as node:
                ours = [self._find(home, _bare(base)) for base in node.bases]
                others = [
                    ast.unparse(b) for b, own in zip(node.bases, ours, strict=True) if not own
                ]
                head = f"class {name}" + (f"({', '.join(others)})" if others else "")
                members = list(self._members(home, node))
                for base in ours:
                    if base and isinstance(base[1], ast.ClassDef):
                        members += self._members(base[0], base[1])
                return Entry(prefix + name, f"`{head}`", _doc(node), members)
        raise CannotGenerate(f"{module}.py has no class or function {name}")

    def _find(self, module: str, name: str) -> tuple[str, ast.stmt] | None:
        """The statement that defines it and its module, through imports within the package."""
        for node in self._modules[module].body:
            match node:
                case ast.ClassDef() | ast.FunctionDef() if node.name == name:
                    return module, node
                case ast.Assign(targets=[ast.Name(id=target)]) if target == name:
                    return module, node
                case ast.ImportFrom(module=str(source)) if source.startswith("xipc."):
                    if any(alias.name == name for alias in node.names):
                        return self._find(source.removeprefix("xipc."), name)
        return None

    def _members(self, module: str, node: ast.ClassDef) -> Iterator[Member]:
        yield from _attributes(node.body, owner="")
        for function in node.body:
            if not isinstance(function, _Function):
                continue
            if function.name == "__init__":
                # Only a class that users make has a docstring here.
                if _doc(function):
                    signature = self._signature(module, function).replace("__init__", node.name)
                    yield Member(signature.removesuffix(" -> None"), _doc(function))
                yield from _attributes(function.body, owner="self.")
            elif function.name[0] != "_" or function.name in _SPECIAL:
                yield Member(self._signature(module, function), _doc(function))

    def _signature(self, module: str, function: _Function) -> str:
        """Without `self`, and with the package's constants as their values."""
        given = copy.copy(function.args)
        given.posonlyargs = [a for a in given.posonlyargs if a.arg != "self"]
        given.args = [a for a in given.args if a.arg != "self"]
        given.defaults = [self._value(module, default) for default in given.defaults]
        returns = ast.unparse(function.returns).strip("'") if function.returns else "None"
        kind = "async " if isinstance(function, ast.AsyncFunctionDef) else ""
        text = f"{kind}{function.name}({ast.unparse(given).replace('=', ' = ')}) -> {returns}"
        return text.replace("_Self", "Method").replace("_Method", "Method")

    def _value(self, module: str, expression: ast.expr) -> ast.expr:
        match self._find(module, ast.unparse(expression)):
            case _, ast.Assign(value=value):
                return value
        return expression


def _attributes(body: list[ast.stmt], owner: str) -> Iterator[Member]:
    """A string after an assignment is its docstring."""
    for node, following in pairwise([*body, ast.Pass()]):
        if isinstance(node, ast.Assign | ast.AnnAssign):
            text = ast.unparse(node)
            if not text.startswith(owner) or text.removeprefix(owner).startswith("_"):
                continue
            declaration = text.removeprefix(owner).partition(" = ")[0] if owner else text
            match following:
                case ast.Expr(value=ast.Constant(value=str(doc))):
                    yield Member(declaration, inspect.cleandoc(doc))
                case _:
                    yield Member(declaration)


def _bare(base: ast.expr) -> str:
    return ast.unparse(base).partition("[")[0]


def _doc(node: ast.ClassDef | _Function) -> str:
    return ast.get_docstring(node) or ""
