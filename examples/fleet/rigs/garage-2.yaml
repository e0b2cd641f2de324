# Cards of both makes.
extends: [../groups/nvidia.yaml, ../groups/amd.yaml]
rig: garage-2

devices+:
  - select: 0000:01:00.0                # this card drives a desktop
    batch_time: 4ms
