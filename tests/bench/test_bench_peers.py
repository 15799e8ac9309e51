"""The peers are written in three languages, and must all do the same work."""

import re

import pytest

from tests.support.rig import SOURCE_DIR


def size_in(path, name):
    text = (SOURCE_DIR / "bench" / path).read_text()
    return int(re.search(rf"{name} = (\d+)", text, re.IGNORECASE).group(1))


@pytest.mark.parametrize("name", ["request_size", "reply_size"])
@pytest.mark.parametrize("path", ["peers/AeronPeer.java", "driver/python_programs/with_grpc.py"])
def test_each_peer_sends_as_many_bytes_as_the_harness(path, name):
    assert size_in(path, name) == size_in("peers/harness.hh", name)
