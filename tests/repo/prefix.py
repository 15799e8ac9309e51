"""The fixture `prefix`, which tests/conftest.py offers to every test."""

import shutil
from pathlib import Path

import pytest

from tests.repo.installed import OPTIONS, run
from tests.support.rig import BUILD_DIR, SOURCE_DIR


def lend_build_products(source: Path) -> Path:
    """Saves compiling again. SCons goes by content, so it still misses what the tarball lacks."""
    if not BUILD_DIR.is_relative_to(SOURCE_DIR):
        return Path("build")
    relative = BUILD_DIR.relative_to(SOURCE_DIR)
    for folder in ("obj", "gen"):
        shutil.copytree(BUILD_DIR / folder, source / relative / folder)
    for record in BUILD_DIR.glob(".sconsign*"):
        shutil.copy(record, source / relative)
    return relative


@pytest.fixture(scope="session")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """An installed tree that has been moved, and whose sources are gone."""
    work = tmp_path_factory.mktemp("package")
    tarball = work / "dist"
    run("scons", "dist", f"builddir={tarball}", cwd=SOURCE_DIR)
    run("tar", "xf", *tarball.glob("libxipc-*.tar.gz"), cwd=work)
    (source,) = work.glob("libxipc-*")
    places = [
        f"builddir={lend_build_products(source)}",
        f"DESTDIR={work}/stage",
        "prefix=/opt/xipc",
    ]
    run("scons", "install", *OPTIONS, *places, cwd=source)
    shutil.copytree(source / "examples/hello", work / "hello")
    shutil.rmtree(source)
    return (work / "stage/opt/xipc").rename(work / "moved")
