from dataclasses import replace

import pytest

from hashrig.algorithm import Limits
from hashrig.devices.trials.trial import Trial
from tests.plugins.kernels.trial import device


@pytest.mark.parametrize(
    ("name", "gibibytes", "epoch"),
    [
        ("kawpow", 24, 512),
        ("octopus", 24, 313),
        ("meowpow", 4, 109),
        ("autolykos2", 24, 1_945_600),
        ("autolykos2", 7.2, 1_945_599),
    ],
)
def test_a_gpu_gets_the_usual_epoch_or_the_largest_that_fits(name, gibibytes, epoch):
    card = replace(device().info, kind="gpu", limits=Limits(*[int(gibibytes * 2**30)] * 2))
    assert Trial(card, name).at_usual_epoch().epoch == epoch
