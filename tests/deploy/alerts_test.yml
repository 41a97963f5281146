rule_files: [../../deploy/prometheus/alerts.yml]

tests:
  - name: one worker of two is no outage but none is
    interval: 1m
    input_series:
      - { series: 'up{job="rxwatch",instance="a"}', values: 0x30 }
      - { series: 'up{job="rxwatch",instance="b"}', values: 1x10 0x20 }
      - { series: 'up{job="rxwatch-signals"}', values: 1x30 }
    alert_rule_test:
      - { alertname: RxwatchDown, eval_time: 9m, exp_alerts: [] }
      - alertname: RxwatchDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No rxwatch process of one kind answers.
              runbook_url: docs/runbook.md#rxwatchdown

  - name: lag matters only without commits
    interval: 1m
    input_series:
      - { series: 'rxwatch_records_total', values: 0+100x10 1000x20 }
      - { series: 'rxwatch_lag_records', values: 50x30 }
    alert_rule_test:
      - { alertname: RxwatchStalled, eval_time: 9m, exp_alerts: [] }
      - alertname: RxwatchStalled
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Nothing is being committed, and there is lag or no broker.
              runbook_url: docs/runbook.md#rxwatchstalled

  - name: an outage is a stall, and a quiet topic is not
    interval: 1m
    input_series:
      - { series: 'rxwatch_records_total', values: 5x30 }
      - { series: 'rxwatch_lag_records', values: 0x30 }
      - { series: 'rxwatch_ready{job="rxwatch"}', values: 1x10 0x20 }
    alert_rule_test:
      - { alertname: RxwatchStalled, eval_time: 9m, exp_alerts: [] }
      - alertname: RxwatchStalled
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Nothing is being committed, and there is lag or no broker.
              runbook_url: docs/runbook.md#rxwatchstalled

  - name: a backlog that drains is fine
    interval: 1m
    input_series:
      - { series: 'rxwatch_lag_records', values: 900000-20000x30 300000+20000x30 }
    alert_rule_test:
      - { alertname: RxwatchLagGrowing, eval_time: 29m, exp_alerts: [] }
      - alertname: RxwatchLagGrowing
        eval_time: 55m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Posts arrive faster than they are scored.
              runbook_url: docs/runbook.md#rxwatchlaggrowing

  - name: records stop coming
    interval: 1m
    input_series:
      - { series: 'rxwatch_records_total', values: 0+100x30 3000x30 }
      - { series: 'rxwatch_lag_records', values: 0x60 }
    alert_rule_test:
      - { alertname: RxwatchNoInput, eval_time: 29m, exp_alerts: [] }
      - alertname: RxwatchNoInput
        eval_time: 55m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The input topic gets no records.
              runbook_url: docs/runbook.md#rxwatchnoinput

  - name: a few dead letters are normal
    interval: 1m
    input_series:
      - { series: 'rxwatch_records_total', values: 0+1000x60 }
      - { series: 'rxwatch_dead_letters_total', values: 0+1x30 30+100x30 }
    alert_rule_test:
      - { alertname: RxwatchDeadLettersRising, eval_time: 29m, exp_alerts: [] }
      - alertname: RxwatchDeadLettersRising
        eval_time: 55m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: More than 1% of records cannot be read.
              runbook_url: docs/runbook.md#rxwatchdeadlettersrising

  - name: a gap counts even if it came before a worker's first scrape
    interval: 1m
    input_series:
      - { series: 'rxwatch_records_expired_total', values: 25x60 }
    alert_rule_test:
      - { alertname: RxwatchRecordsExpired, eval_time: 45m, exp_alerts: [] }
      - alertname: RxwatchRecordsExpired
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Retention deleted input before it was read.
              runbook_url: docs/runbook.md#rxwatchrecordsexpired

  - name: more traffic is no drift, and a higher share is
    interval: 1m
    input_series:
      - { series: 'rxwatch_posts_scored_total', values: 0+1000x1440 1440000+3000x900 }
      - { series: 'rxwatch_flags_total{label="adr"}', values: 0+1x1440 1440+3x500 2940+12x400 }
    alert_rule_test:
      - { alertname: RxwatchFlagRateDrifting, eval_time: 32h, exp_alerts: [] }
      - alertname: RxwatchFlagRateDrifting
        eval_time: 38h
        exp_alerts:
          - exp_labels: { severity: warning, label: adr }
            exp_annotations:
              summary: A label's share of posts has halved or doubled since yesterday.
              runbook_url: docs/runbook.md#rxwatchflagratedrifting

  - name: an active signal
    interval: 1m
    input_series:
      - { series: 'rxwatch_signal_observed_cases{series="adr:quetiapine"}', values: _x10 25x20 }
    alert_rule_test:
      - { alertname: RxwatchSurge, eval_time: 9m, exp_alerts: [] }
      - alertname: RxwatchSurge
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: info, series: "adr:quetiapine" }
            exp_annotations:
              summary: A series of events is unusually high.
              runbook_url: docs/runbook.md#rxwatchsurge

  - name: the detector stops judging after an hour
    interval: 1m
    input_series:
      - { series: rxwatch_signals_last_judged_timestamp_seconds, values: 0+60x60 3600x60 }
    alert_rule_test:
      - { alertname: RxwatchSignalsStale, eval_time: 70m, exp_alerts: [] }
      - alertname: RxwatchSignalsStale
        eval_time: 100m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The surge detector is up, but judges nothing.
              runbook_url: docs/runbook.md#rxwatchsignalsstale
