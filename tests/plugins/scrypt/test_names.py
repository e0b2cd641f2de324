import pytest

from hashrig.algorithm.registry import Registry


@pytest.mark.parametrize("name", ["myr-gr", "myriadcoin-groestl", "Myriad-Groestl"])
def test_what_pools_miners_and_feeds_call_myr_groestl(name):
    assert Registry().algorithm(name).name == "myr-groestl"
