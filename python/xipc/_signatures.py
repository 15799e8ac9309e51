"""Finds out a target's methods as `xrl call` does, and gives their parts names in Python."""

import keyword
import os
from collections.abc import Generator, Iterable, Sequence
from pathlib import Path
from typing import Any

from xipc import _core
from xipc._errors import Code, Error
from xipc._values import printable, to_bytes

StrPath = str | os.PathLike[str]


def python_names(names: Iterable[str]) -> list[str]:
    """`a-b` becomes `a_b` and `from` becomes `from_`, unless that name is taken."""
    taken = set(names := list(names))
    chosen = []
    for name in names:
        spelling = name.replace("-", "_") + ("_" if keyword.iskeyword(name) else "")
        chosen.append(name if spelling in taken else spelling)
        taken.add(spelling)
    return chosen


def names_of(parameters: Sequence[_core.Parameter]) -> list[str]:
    return python_names(parameter.name for parameter in parameters)


def codec(name: str, signature: _core.Signature) -> _core.Method:
    arguments, values = signature.arguments, signature.values
    return _core.Method(
        name, _core.Fields(arguments, names_of(arguments)), _core.Fields(values, names_of(values))
    )


def read_xif(
    xif: StrPath, include_dirs: Iterable[StrPath], defines: Iterable[str]
) -> list[tuple[str, str]]:
    """Each method's full name, and its signature as `?arguments->values`."""
    # Most programs read no such file, and need not load the parser.
    from xipc._interface_files import declared_methods

    return declared_methods(Path(xif), include_dirs, defines)


def declared_in(
    xif: StrPath, include_dirs: Iterable[StrPath], defines: Iterable[str]
) -> list[_core.MethodInfo]:
    return [_core.MethodInfo("".join(each)) for each in read_xif(xif, include_dirs, defines)]


Question = tuple[str, str, dict[str, str]]
"""A target, a method with its signature, and the arguments."""

_DESCRIBE = "xipc_inspect/0.1/describe->methods:list<txt>"
_LAST_PAGE = "xipc_directory/0.1/list_targets?after:txt"
_TARGETS = "finder/0.2/get_xrl_targets->target_names:list<txt>"
_IS_ENABLED = "finder/0.2/finder_client_enabled?instance_name:txt->enabled:bool"
_REGISTERED = "finder/0.2/get_xrls_registered_by?target_name:txt->xrls:list<txt>"


def discover(
    target: str, files: _core.XrlsFiles
) -> Generator[Question, Any, list[_core.MethodInfo]]:
    """Yields calls, and is sent each reply or thrown each error. So both interfaces can run it."""
    # XORP's finder logs a warning for each method that it is asked for in vain.
    is_xorps_finder = (yield from _if_offered("finder", _LAST_PAGE, {"after": "~"})) is None
    methods = (yield from _registered_methods(target)) if is_xorps_finder else []
    if not is_xorps_finder or any(_DESCRIBE.startswith(f"{each.name}->") for each in methods):
        described = yield from _if_offered(target, _DESCRIBE, {})
        methods = _core.described_methods(_texts(described, "methods")) if described else methods
    if not methods:
        methods = yield from _registered_methods(target)
    return sorted(files.completed(to_bytes(_class_of(target)), methods), key=lambda m: m.name)


def _if_offered(whom: str, method: str, arguments: dict[str, str]) -> Generator[Question, Any, Any]:
    try:
        return (yield whom, method, arguments)
    except Error as error:
        if not _core.means_no_such_method(error.code):
            raise
        return None


def _registered_methods(target: str) -> Generator[Question, Any, list[_core.MethodInfo]]:
    instance = yield from _enabled_instance(target)
    registered = yield "finder", _REGISTERED, {"target_name": instance}
    return _core.registered_methods(_texts(registered, "xrls"))


def _class_of(name: str) -> str:
    return _core.class_in(to_bytes(name)) or name


def _texts(reply: object, name: str) -> list[bytes]:
    texts = getattr(reply, name, None)
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise Error(Code.BAD_REPLY, f"the reply lacks {name}:list<txt>")
    return [to_bytes(text) for text in texts]


def _enabled_instance(target: str) -> Generator[Question, Any, str]:
    if target == "finder":
        return target
    listed = yield "finder", _TARGETS, {}
    instances = [name.decode(errors="surrogateescape") for name in _texts(listed, "target_names")]
    candidates = [name for name in instances if target in (name, _class_of(name))]
    for instance in candidates:
        try:
            if (yield "finder", _IS_ENABLED, {"instance_name": instance}).enabled:
                return instance
        except Error as error:
            has_died = error.code == Code.COMMAND_FAILED
            if not has_died:
                raise
    if candidates:
        raise Error(Code.RESOLVE_FAILED, f"the target {target} is not enabled")
    known = [to_bytes(name if "@" in target else _class_of(name)) for name in instances]
    hint = _core.suggestion(to_bytes(target), known)
    raise Error(Code.RESOLVE_FAILED, f"no target {printable(target)} is registered{hint}")
