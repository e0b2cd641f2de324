"""A damaged cache of compiled code crashes a driver at every start, until it is thrown away."""

import shutil

from hashrig import storage


def after_crash() -> None:
    """Forget every compiled kernel, ours and PoCL's."""
    for name in ("kernels", "pocl"):
        shutil.rmtree(storage.cache_dir(name), ignore_errors=True)
        storage.cache_dir(name)
