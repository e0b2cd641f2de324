"""Rewrites NVIDIA's PTX for what its OpenCL compiler cannot say: Hopper's `wgmma`, or a bound on registers.

The driver compiles for a plain target such as sm_90, and no option changes that. So a kernel writes newer
instructions behind a comment marker, and the PTX that the driver gives back is loaded again without it.
"""

import re


def retarget(ptx: bytes, target: str) -> bytes:
    """Remove each marker `//TARGET `, and make `target` the program's own. Raises ValueError."""
    name = target.encode()
    rewritten, count = re.subn(
        rb"(?m)^\.target\s+sm_\w+", b".target " + name, ptx.replace(b"//%s " % name, b"")
    )
    if not count:
        raise ValueError(f"the driver gave no PTX that could be rewritten for {target}")
    return rewritten


def resident_groups(source: str) -> int:
    """The program's define RESIDENT_GROUPS, if it has one and is built with FAST_NVIDIA, or else 0."""
    found = re.search(r"(?m)^#define RESIDENT_GROUPS (\d+)$", source)
    return int(found[1]) if found and "#define FAST_NVIDIA 1\n" in source else 0


def bound_registers(ptx: bytes, groups: int) -> bytes:
    """Make each kernel use so few registers that a compute unit holds this many of its work-groups.

    The driver's own option for that is ignored in a kernel with a fixed work-group size.
    """
    return re.sub(rb"(?m)^\.reqntid\b.*\n", rb"\g<0>.minnctapersm %d\n" % groups, ptx)
