# A place, not a kind of card: a rig extends this beside its cards' group.
extends: ../base.yaml

pools+:
  - name: main                          # changes one key of the inherited pool
    timeout: 3m

heat:
  pause_above: 78
