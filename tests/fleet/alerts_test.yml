# For `promtool test rules`. In each case the node "ill" fires and no other does.
rule_files: [../../deploy/helm/monitoring/alerts.yml]
evaluation_interval: 1m
tests:
  - name: a node that stays down, but not one that restarts or another job
    interval: 1m
    input_series:
      - {series: 'up{instance="ill", job="framestep"}', values: 1 0x9}
      - {series: 'up{instance="restarted", job="framestep"}', values: 1 1 1 0 1x6}
      - {series: 'up{instance="foreign", job="other"}', values: 0x10}
    promql_expr_test:
      - expr: &firing count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: []
      - expr: *firing
        eval_time: 4m
        exp_samples: [{labels: '{alertname="FramestepNodeDown", instance="ill"}', value: 1}]

  - name: a node that vanishes, unless it was drained
    interval: 1m
    input_series:
      - {series: 'up{instance="ill", job="framestep"}', values: 1 1 stale}
      - {series: 'framestep_draining{instance="ill"}', values: 0 0 stale}
      - {series: 'up{instance="removed", job="framestep"}', values: 1 1 stale}
      - {series: 'framestep_draining{instance="removed"}', values: 0 1 stale}
      - {series: 'up{instance="well", job="framestep"}', values: 1x20}
      - {series: 'framestep_draining{instance="well"}', values: 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 10m
        exp_samples: [{labels: '{alertname="FramestepNodeMissing", instance="ill"}', value: 1}]

  - name: three restarts in an hour, but not an upgrade
    interval: 1m
    input_series:
      - {series: 'framestep_store_flushes_total{instance="ill"}', values: 90 2 9 2 9 2}
      - {series: 'framestep_store_flushes_total{instance="upgraded"}', values: 90 2+5x4}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: [{labels: '{alertname="FramestepNodeRestarting", instance="ill"}', value: 1}]

  - name: a store that stays unwritable
    interval: 1m
    input_series:
      - {series: 'framestep_store_writable{instance="ill"}', values: 1 0x5}
      - {series: 'framestep_store_writable{instance="well"}', values: 1x6}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: [{labels: '{alertname="FramestepStoreNotWritable", instance="ill"}', value: 1}]

  - name: a disk that is nine tenths full
    interval: 1m
    input_series:
      - {series: 'framestep_disk_bytes{instance="ill"}', values: 950x30}
      - {series: 'framestep_disk_free_bytes{instance="ill"}', values: 50x30}
      - {series: 'framestep_disk_bytes{instance="well"}', values: 800x30}
      - {series: 'framestep_disk_free_bytes{instance="well"}', values: 200x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: [{labels: '{alertname="FramestepDiskFilling", instance="ill"}', value: 1}]

  - name: a disk that will be full in a day, but not a burst on a new one
    interval: 1m
    input_series:
      - {series: 'framestep_disk_bytes{instance="ill"}', values: 600+1x30}
      - {series: 'framestep_disk_free_bytes{instance="ill"}', values: 400-1x30}
      - {series: 'framestep_disk_bytes{instance="new"}', values: 10+1x30}
      - {series: 'framestep_disk_free_bytes{instance="new"}', values: 990-1x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: [{labels: '{alertname="FramestepDiskFilling", instance="ill"}', value: 1}]

  - name: one lost session, for a while
    interval: 1m
    input_series:
      - {series: 'framestep_sessions_ended_total{instance="ill", fate="lost"}', values: 0 0 1x30}
      - {series: 'framestep_sessions_ended_total{instance="well", fate="expired"}', values: 0+9x32}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: [{labels: '{alertname="FramestepSessionsLost", instance="ill"}', value: 1}]
      - expr: *firing
        eval_time: 30m
        exp_samples: []

  - name: one unknown outcome, but no mistake of a caller
    interval: 1m
    input_series:
      - {series: 'framestep_refusals_total{instance="ill", reason="UNSPECIFIED"}', values: 0 0 1x20}
      - {series: 'framestep_refusals_total{instance="well", reason="INVALID_ROM"}', values: 0+9x22}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: [{labels: '{alertname="FramestepCallsFailing", instance="ill"}', value: 1}]
      - expr: *firing
        eval_time: 22m
        exp_samples: []

  - name: refusals that go on, but not a burst
    interval: 1m
    input_series:
      - {series: 'framestep_refusals_total{instance="ill", reason="NO_ROOM"}', values: 0+2x20}
      - {series: 'framestep_refusals_total{instance="burst", reason="BUSY"}', values: 0 500x19}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: [{labels: '{alertname="FramestepTurningWorkAway", instance="ill"}', value: 1}]

  - name: a node that stays nearly full
    interval: 1m
    input_series:
      - {series: 'framestep_sessions{instance="ill"}', values: 95x20}
      - {series: 'framestep_session_limit{instance="ill"}', values: 100x20}
      - {series: 'framestep_sessions{instance="large"}', values: 95x20}
      - {series: 'framestep_session_limit{instance="large"}', values: 200x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: []
      - expr: *firing
        eval_time: 20m
        exp_samples: [{labels: '{alertname="FramestepNearSessionLimit", instance="ill"}', value: 1}]

  - name: long waits for a core, but not for room
    interval: 1m
    input_series:
      - {series: 'framestep_queue_wait_seconds_bucket{instance="ill", queue="pool", le="0.25"}', values: 0+5x20}
      - {series: 'framestep_queue_wait_seconds_bucket{instance="ill", queue="pool", le="1"}', values: 0+10x20}
      - {series: 'framestep_queue_wait_seconds_bucket{instance="ill", queue="pool", le="+Inf"}', values: 0+10x20}
      - {series: 'framestep_queue_wait_seconds_bucket{instance="well", queue="pool", le="0.25"}', values: 0+10x20}
      - {series: 'framestep_queue_wait_seconds_bucket{instance="well", queue="pool", le="1"}', values: 0+10x20}
      - {series: 'framestep_queue_wait_seconds_bucket{instance="well", queue="pool", le="+Inf"}', values: 0+10x20}
      - {series: 'framestep_queue_wait_seconds_bucket{instance="full", queue="admission", le="0.25"}', values: 0+0x20}
      - {series: 'framestep_queue_wait_seconds_bucket{instance="full", queue="admission", le="1"}', values: 0+10x20}
      - {series: 'framestep_queue_wait_seconds_bucket{instance="full", queue="admission", le="+Inf"}', values: 0+10x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: [{labels: '{alertname="FramestepShortOfCpu", instance="ill"}', value: 1}]

  - name: slow flushes, but not many quick ones or none
    interval: 1m
    input_series:
      - {series: 'framestep_store_flush_seconds_total{instance="ill"}', values: 0+20x20}
      - {series: 'framestep_store_flushes_total{instance="ill"}', values: 0+100x20}
      - {series: 'framestep_store_flush_seconds_total{instance="busy"}', values: 0+50x20}
      - {series: 'framestep_store_flushes_total{instance="busy"}', values: 0+9000x20}
      - {series: 'framestep_store_flush_seconds_total{instance="idle"}', values: 1x20}
      - {series: 'framestep_store_flushes_total{instance="idle"}', values: 1x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: [{labels: '{alertname="FramestepSlowDisk", instance="ill"}', value: 1}]

  - name: a drain that was forgotten, but not one that still waits for sessions
    interval: 1m
    input_series:
      - {series: 'framestep_draining{instance="ill"}', values: 1x400}
      - {series: 'framestep_sessions{instance="ill"}', values: 0x400}
      - {series: 'framestep_draining{instance="busy"}', values: 1x400}
      - {series: 'framestep_sessions{instance="busy"}', values: 3x400}
    promql_expr_test:
      - expr: *firing
        eval_time: 5h
        exp_samples: []
      - expr: *firing
        eval_time: 6h10m
        exp_samples: [{labels: '{alertname="FramestepLeftDraining", instance="ill"}', value: 1}]
