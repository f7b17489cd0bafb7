groups:
  - name: draingate
    rules:
      - alert: DraingateDown
        expr: absent(draingate_ready == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No draingate replica is ready, so no gated removal can pass.
          runbook: docs/monitoring.md#draingatedown
      - alert: DraingateUnreachable
        expr: |
          sum(increase(apiserver_admission_webhook_rejection_count{name=~".+\\.draingate\\.io", error_type="calling_webhook_error"}[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The API server refuses removals because its calls to draingate fail.
          runbook: docs/monitoring.md#draingateunreachable
      - alert: DraingateNoCoordinator
        expr: max(draingate_leader) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No draingate replica holds the Lease, so no drain makes progress.
          runbook: docs/monitoring.md#draingatenocoordinator
      - alert: DraingateDrainStuck
        expr: max(draingate_oldest_drain_seconds{phase="Draining"}) > 1800
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A drain has been running for more than 30 minutes.
          runbook: docs/monitoring.md#draingatedrainstuck
      - alert: DraingateDrainFailed
        expr: sum(increase(draingate_drains_finished_total{phase="Failed"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A drain reached its deadline and was undone. The removal is still refused.
          runbook: docs/monitoring.md#draingatedrainfailed
      - alert: DraingateBypassUsed
        expr: sum(increase(draingate_bypasses_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Someone broke the glass and removed something without a drain.
          runbook: docs/monitoring.md#draingatebypassused
      - alert: DraingatePauseForgotten
        expr: max(draingate_oldest_pause_seconds{ends="false"}) > 86400
        labels: {severity: warning}
        annotations:
          summary: A pause with no end has held drains and removals for more than a day.
          runbook: docs/monitoring.md#draingatepauseforgotten
      - alert: DraingateRollStopped
        expr: max(draingate_rolls{phase="Stopped"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A roll has stopped and waits for a person. A node may be out of service.
          runbook: docs/monitoring.md#draingaterollstopped
      - alert: DraingateRollStuck
        expr: max(draingate_oldest_rolled_node_seconds) > 2 * 3600 unless max(draingate_rolls{phase="Stopped"}) > 0
        labels: {severity: warning}
        annotations:
          summary: A roll has kept a node out of service for two hours.
          runbook: docs/monitoring.md#draingaterollstuck
      - alert: DraingatePlanNotReady
        expr: max(draingate_maintenance_plans{ready="false"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A MaintenancePlan cannot work, so its nodes are not being patched.
          runbook: docs/monitoring.md#draingateplannotready
      - alert: DraingateCertificateExpiring
        # A replica reports 0 until it has a certificate.
        expr: min(draingate_certificate_expiry_timestamp_seconds > 0) - time() < 14 * 86400
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The serving certificate expires within 14 days and has not been renewed.
          runbook: docs/monitoring.md#draingatecertificateexpiring
