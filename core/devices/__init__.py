"""OpenCL devices: enumeration, builds, buffers, launches and sensors. Importing this loads no driver."""
