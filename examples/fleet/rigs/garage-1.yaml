extends: ../groups/nvidia.yaml
rig: garage-1
