"""OpenCL devices: enumeration, builds, buffers, launches and sensors. Importing this loads no driver."""

import os

# Read when pyopencl is imported. Its cache cannot recover from damage, and needs a writable home.
os.environ["PYOPENCL_NO_CACHE"] = "1"
