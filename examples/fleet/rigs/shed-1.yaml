extends: [../groups/amd.yaml, ../groups/shed.yaml]
rig: shed-1

pools+:
  - name: backup
    remove: true

api:
  cgminer: 4028                         # for a monitor on the rig itself
