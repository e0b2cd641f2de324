"""Zano's eth-proxy. Its work must name the height, which picks the program."""

import re

from hashrig.pools import Context, Job, PoolError, fields
from hashrig_plugins.common.ethproxy import EthProxy

_PAYMENT_ID_OR_DIFFICULTY = re.compile("[0-9a-f]{16}|[0-9a-f]{64}|[0-9]{5,}", re.IGNORECASE)


class ZanoProxy(EthProxy):
    credits_earlier_blocks = False
    """Zano's node says yes to a share of the last block, and then throws it away."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        wallet, worker = context.wallet_and_worker
        # Some pools read whatever follows an address's dot as a payment id, so a rig's name goes apart.
        if worker and not _PAYMENT_ID_OR_DIFFICULTY.fullmatch(worker):
            self._wallet, self.envelope = wallet, {**self.envelope, "worker": worker}

    def read_work(self, package: object) -> Job:
        job, algorithm = super().read_work(package), self.context.algorithm
        if len(fields.items(package, 3)) == 3 and self._job is None:
            raise PoolError("job", f"the pool's work has no height, so it does not mine {algorithm.name}")
        height = fields.items(package, 4, "the work")[3]
        # `package_job` gives 0 for a height that it cannot read.
        if not job.height and height != 0:
            fields.hex_number(height, "the height", 32)
        if algorithm.dataset and algorithm.dataset.epoch_at(job.height) != job.epoch:
            raise ValueError(f"the seed is not that of block {job.height}")
        return job
