"""Reads a .xif file with xrlgen's parser. The build copies that into the package."""

import os
from collections.abc import Iterable
from pathlib import Path

from xipc._core import SetupError
from xrlgen.lexer import tokenize
from xrlgen.model import InputError
from xrlgen.parser import parse
from xrlgen.preprocess import preprocess


def declared_methods(
    path: Path, include_dirs: Iterable[str | os.PathLike[str]], defines: Iterable[str]
) -> list[tuple[str, str]]:
    try:
        source = preprocess(path, [os.fspath(folder) for folder in include_dirs], list(defines))
        unit = parse(tokenize(source, str(path)))
    except InputError as error:
        raise SetupError(str(error)) from None
    return [
        (f"{interface.full_name}/{method.name}", method.signature())
        for interface in unit.interfaces
        for method in interface.methods
    ]
