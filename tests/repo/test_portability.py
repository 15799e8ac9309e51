"""Mistakes that Debian 12 compiles, and that only scripts/cross.sh would otherwise show."""

import re

from tests.support.rig import SOURCE_DIR

# The adapter and the benchmark's own programs are not built for other C libraries.
PORTABLE_FOLDERS = ("examples", "finder", "libxipc", "tools")
FOLDERS = (*PORTABLE_FOLDERS, "adapter", "bench", "tests/fuzz")


def sources_with(pattern, folders=FOLDERS):
    paths = [
        path
        for folder in folders
        for path in (SOURCE_DIR / folder).rglob("*")
        if path.suffix in (".c", ".cc", ".h", ".hh")
    ]
    assert paths
    return {path for path in paths if re.search(pattern, path.read_text("utf-8"))}


def test_fmt_format_comes_from_format_h():
    only_declares_formatters = {SOURCE_DIR / "libxipc/wire/address.hh"}
    assert sources_with("<fmt/core.h>") == only_declares_formatters, (
        "include <fmt/format.h>, as {fmt} 12 requires"
    )


def test_fmt_join_comes_from_ranges_h():
    lacking = sources_with(r"fmt::join\b") - sources_with("<fmt/ranges.h>")
    assert not lacking, "include <fmt/ranges.h>, as {fmt} 11 requires"


def test_nothing_uses_what_musl_lacks():
    names = r"\b(TEMP_FAILURE_RETRY|S_BLKSIZE|dladdr1|dirent64|close_range)\b"
    assert not sources_with(names, PORTABLE_FOLDERS)
