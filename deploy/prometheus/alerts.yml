groups:
  - name: rxwatch
    rules:
      - alert: RxwatchDown
        expr: absent(up{job="rxwatch"} == 1) or absent(up{job="rxwatch-signals"} == 1)
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: No rxwatch process of one kind answers.
          runbook_url: docs/runbook.md#rxwatchdown

      - alert: RxwatchStalled
        expr: |
          sum(rate(rxwatch_records_total[2m])) == 0
            and (sum(rxwatch_lag_records) > 0 or max(rxwatch_ready{job="rxwatch"}) == 0)
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: Nothing is being committed, and there is lag or no broker.
          runbook_url: docs/runbook.md#rxwatchstalled

      - alert: RxwatchLagGrowing
        expr: |
          sum(rxwatch_lag_records) > 100000
            and sum(rxwatch_lag_records) > sum(rxwatch_lag_records offset 5m)
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Posts arrive faster than they are scored.
          runbook_url: docs/runbook.md#rxwatchlaggrowing

      - alert: RxwatchNoInput
        expr: sum(rate(rxwatch_records_total[5m])) == 0 and sum(rxwatch_lag_records) == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The input topic gets no records.
          runbook_url: docs/runbook.md#rxwatchnoinput

      - alert: RxwatchDeadLettersRising
        expr: sum(rate(rxwatch_dead_letters_total[10m])) / sum(rate(rxwatch_records_total[10m])) > 0.01
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: More than 1% of records cannot be read.
          runbook_url: docs/runbook.md#rxwatchdeadlettersrising

      - alert: RxwatchRecordsExpired
        expr: sum(rxwatch_records_expired_total - (rxwatch_records_expired_total offset 30m or 0 * rxwatch_records_expired_total)) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: Retention deleted input before it was read.
          runbook_url: docs/runbook.md#rxwatchrecordsexpired

      # The last three hours against the same hours yesterday, where at least 50 flags were due.
      - alert: RxwatchFlagRateDrifting
        expr: |
          abs(log2(
            sum by (label) (increase(rxwatch_flags_total[3h])) / scalar(sum(increase(rxwatch_posts_scored_total[3h])))
            / (sum by (label) (increase(rxwatch_flags_total[3h] offset 1d))
               / scalar(sum(increase(rxwatch_posts_scored_total[3h] offset 1d))))
          )) > 1
            and sum by (label) (increase(rxwatch_flags_total[3h] offset 1d)) >= 50
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: A label's share of posts has halved or doubled since yesterday.
          runbook_url: docs/runbook.md#rxwatchflagratedrifting

      - alert: RxwatchSignalsStale
        expr: time() - max(rxwatch_signals_last_judged_timestamp_seconds) > 300
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The surge detector is up, but judges nothing.
          runbook_url: docs/runbook.md#rxwatchsignalsstale

      - alert: RxwatchSurge
        expr: max by (series) (rxwatch_signal_observed_cases) > 0
        for: 1m
        labels: { severity: info }
        annotations:
          summary: A series of events is unusually high.
          runbook_url: docs/runbook.md#rxwatchsurge
