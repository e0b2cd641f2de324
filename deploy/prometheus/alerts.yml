groups:
  - name: hashrig rigs
    rules:
      - alert: RigUnreachable
        expr: up{job="hashrig"} == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer, or refuses the token"

      - alert: RigNotMining
        expr: sum without (code, level) (hashrig_problems{code=~"not_mining|starting"}) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "No card of {{ $labels.rig }} is mining"

      - alert: RigKeepsRestarting
        expr: resets(hashrig_uptime_seconds[30m]) >= 3
        labels: {severity: critical}
        annotations:
          summary: "hashrig on {{ $labels.rig }} has started {{ $value }} times in 30 minutes"

      - alert: RigLeftPaused
        expr: hashrig_problems{code="paused"} > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Cards of {{ $labels.rig }} have been paused by the operator for an hour"

      - alert: ReloadFailed
        expr: hashrig_problems{code="reload_failed"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.rig }} refused its new config, and would not start with it"

  - name: hashrig cards
    rules:
      - alert: CardsMissing
        expr: hashrig_problems{code="cards_missing"} > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.rig }} lacks a card that its config selects, or has fewer than expected_cards"

      - alert: FewerCardsThanBefore
        # For the rigs that set no expected_cards.
        expr: hashrig_gpus < max_over_time(hashrig_gpus[1d])
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.rig }} has {{ $value }} GPUs, and had more within the last day"

      - alert: MiningOnTheCpu
        expr: hashrig_problems{code="cpu_fallback"} > 0
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.rig }} mines on its CPU; its GPU driver may be gone"

      - alert: CardStuck
        expr: hashrig_problems{code="device_stuck"} > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "A card of {{ $labels.rig }} is stuck in its driver, and needs a reboot"

      - alert: CardParked
        # A parked card is tried again now and then, which must not clear the alert.
        expr: avg_over_time(hashrig_device_state{state="parked"}[10m]) > 0.5
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Card {{ $labels.device }} of {{ $labels.rig }} can mine none of its pools"

      - alert: CardHot
        # A card that pauses for heat cools within minutes, so one reading would never hold.
        expr: quantile_over_time(0.8, hashrig_temperature_celsius[10m]) > 85
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'Card {{ $labels.device }} of {{ $labels.rig }} reaches {{ printf "%.0f" $value }} C'

      - alert: CardMemoryHot
        expr: quantile_over_time(0.8, hashrig_memory_temperature_celsius[10m]) > 100
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'The memory of card {{ $labels.device }} of {{ $labels.rig }} reaches {{ printf "%.0f" $value }} C'

      - alert: CardJunctionHot
        expr: quantile_over_time(0.8, hashrig_junction_temperature_celsius[10m]) > 105
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'The junction of card {{ $labels.device }} of {{ $labels.rig }} reaches {{ printf "%.0f" $value }} C'

      - alert: CardSlow
        # Only while it mines the algorithm, so that a switch does not count.
        expr: |
          avg_over_time(hashrig_hashes_per_second[10m]) / quantile_over_time(0.5, hashrig_hashes_per_second[6h]) < 0.8
          and min_over_time(hashrig_hashes_per_second[10m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Card {{ $labels.device }} of {{ $labels.rig }} is at {{ $value | humanizePercentage }} of its usual rate"

      - alert: CardGivesWrongResults
        expr: increase(hashrig_hardware_errors_total[30m]) > 2.5
        labels: {severity: warning}
        annotations:
          summary: "Card {{ $labels.device }} of {{ $labels.rig }} gives wrong results; lower its overclock"

      - alert: WorkerKeepsRestarting
        expr: increase(hashrig_worker_restarts_total[30m]) > 2.5
        labels: {severity: warning}
        annotations:
          summary: "The worker of card {{ $labels.device }} of {{ $labels.rig }} keeps being replaced"

      - alert: MiningAtALoss
        expr: hashrig_daily_profit < 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Card {{ $labels.device }} of {{ $labels.rig }} earns less than its power costs"

  - name: hashrig pools
    rules:
      - alert: PoolDown
        expr: hashrig_pool_state{state="down"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.rig }} cannot use the pool {{ $labels.pool }}"

      - alert: PoolSlow
        expr: hashrig_pool_latency_seconds > 1 and ignoring (algorithm, solo) hashrig_pool_devices{solo="false"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pool }} takes {{ $value | humanizeDuration }} to answer {{ $labels.rig }}"

      - alert: SharesLost
        expr: |
          sum without (outcome, reason) (increase(hashrig_shares_total{outcome!="accepted"}[30m]))
            / sum without (outcome, reason) (increase(hashrig_shares_total[30m])) > 0.05
          and sum without (outcome, reason) (increase(hashrig_shares_total{outcome!="accepted"}[30m])) > 4.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.rig }} loses {{ $value | humanizePercentage }} of its shares for {{ $labels.pool }}"

      - alert: NoAcceptedShares
        # Solo mining goes without for far longer.
        expr: |
          hashrig_pool_devices{solo="false"} > 0
          and ignoring (algorithm, solo, outcome, reason) increase(hashrig_shares_total{outcome="accepted"}[10m]) == 0
        for: 20m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pool }} has accepted no share of {{ $labels.rig }} for 20 minutes or more"
