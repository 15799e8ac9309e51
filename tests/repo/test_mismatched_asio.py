"""A program shares its io_context with the library, so the two must agree on what Asio is."""

import pytest

from tests.support.doc_code import compile_like_the_build


def expect_refusal(folder, cause, *flags):
    source = folder / "program.cc"
    source.write_text("#include <libxipc/xipc.hh>\n")
    with pytest.raises(AssertionError, match=rf"error: static.assert.*{cause}"):
        compile_like_the_build(source, "-fsyntax-only", "-Wfatal-errors", *flags)


def test_a_program_with_another_boost_does_not_compile(tmp_path):
    (tmp_path / "boost").mkdir()
    (tmp_path / "boost/version.hpp").write_text(
        "#pragma once\n#include_next <boost/version.hpp>\n"
        "#undef BOOST_VERSION\n#define BOOST_VERSION 199900\n"
    )
    expect_refusal(tmp_path, "Boost", f"-I{tmp_path}")


def test_a_program_whose_asio_is_not_on_epoll_does_not_compile(tmp_path):
    expect_refusal(tmp_path, "epoll", "-DBOOST_ASIO_HAS_IO_URING", "-DBOOST_ASIO_DISABLE_EPOLL")
