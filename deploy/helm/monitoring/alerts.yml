# Scrape the nodes as the job "framestep", with an instance label that survives a restart.
groups:
  - name: framestep
    rules:
      - alert: FramestepNodeDown
        expr: up{job="framestep"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer. Its sessions wait for it."

      # A pod that cannot be scheduled is no target at all, so it is never down.
      - alert: FramestepNodeMissing
        expr: last_over_time(framestep_draining[1h]) == 0 unless on (namespace, instance) up
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has gone without being drained."

      - alert: FramestepNodeRestarting
        expr: resets(framestep_store_flushes_total[1h]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting. Read its log and check its memory."

      - alert: FramestepStoreNotWritable
        expr: framestep_store_writable == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write. Free some disk; after a failed write, restart it."

      - alert: FramestepDiskFilling
        expr: >-
          framestep_disk_free_bytes < framestep_disk_bytes / 9
          or (framestep_disk_free_bytes < framestep_disk_bytes
            and predict_linear(framestep_disk_free_bytes[6h], 24 * 3600) < 0)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The disk of {{ $labels.instance }} is nine tenths full, or will be full in a day."

      - alert: FramestepSessionsLost
        expr: increase(framestep_sessions_ended_total{fate="lost"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} lost a session. Its log says why."

      - alert: FramestepCallsFailing
        expr: increase(framestep_refusals_total{reason="UNSPECIFIED"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Calls to {{ $labels.instance }} failed with an unknown outcome. Its log says why."

      - alert: FramestepTurningWorkAway
        expr: rate(framestep_refusals_total{reason=~"NO_ROOM|BUSY|QUOTA_EXCEEDED"}[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps refusing with {{ $labels.reason }}. See `framestep node usage`."

      - alert: FramestepNearSessionLimit
        expr: framestep_sessions > 0.9 * framestep_session_limit
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} holds over 90% of its sessions. Add a node or raise the limit."

      - alert: FramestepShortOfCpu
        expr: histogram_quantile(0.9, rate(framestep_queue_wait_seconds_bucket{queue="pool"}[5m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Steps on {{ $labels.instance }} wait over 250 ms for a core. Add cores or nodes."

      - alert: FramestepSlowDisk
        expr: rate(framestep_store_flush_seconds_total[5m]) / rate(framestep_store_flushes_total[5m]) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A flush on {{ $labels.instance }} takes over 100 ms, and each recorded step waits for one."

      - alert: FramestepLeftDraining
        expr: framestep_draining == 1 and framestep_sessions == 0 unless framestep_explorations > 0
        for: 6h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} is drained and empty. Remove it, or undo the drain."
