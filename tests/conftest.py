import pytest

from tests.support.rig import Rig


@pytest.fixture
def rig():
    with Rig() as new_rig:
        yield new_rig
