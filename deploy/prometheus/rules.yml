# Each `runbook` is a page of icekeel's documentation. The scrape job must be named icekeel.
groups:
  - name: icekeel-freshness
    rules:
      # The objective is to be fresh 99% of the time. A burn rate of 1 spends exactly that error budget.
      - record: table:icekeel_stale:bool
        expr: max by (catalog, table) (icekeel_table_freshness_seconds > bool icekeel_table_freshness_objective_seconds)
      - alert: IcekeelFreshnessBurnFast
        expr: |
          avg_over_time(table:icekeel_stale:bool[1h]) > 14.4 * 0.01
          and avg_over_time(table:icekeel_stale:bool[5m]) > 14.4 * 0.01
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.table }} is stale, and is spending 2% of a month's allowance in an hour"
          runbook: docs/operations/runbooks.md#stale-table
      - alert: IcekeelFreshnessBurnSlow
        expr: |
          avg_over_time(table:icekeel_stale:bool[3d]) > 0.01
          and avg_over_time(table:icekeel_stale:bool[6h]) > 0.01
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.table }} is stale more often than its objective allows"
          runbook: docs/operations/runbooks.md#stale-table

  - name: icekeel-tables
    rules:
      - alert: IcekeelTableDamaged
        expr: icekeel_table_findings{finding=~"duplicate-files|summary-mismatch", severity="high"} > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.table }} may have lost or doubled rows"
          runbook: docs/operations/runbooks.md#damaged-table
      - alert: IcekeelTableUnreadable
        expr: icekeel_table_up == 0
        for: 15m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.table }} cannot be read"
          runbook: docs/operations/runbooks.md#unreadable-table
      - alert: IcekeelSmallFiles
        expr: icekeel_table_findings{finding="small-files", severity=~"medium|high"} > 0
        for: 6h
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.table }} has many small files"
          runbook: docs/operations/runbooks.md#small-files-or-deletes
      - alert: IcekeelDeletesPilingUp
        expr: icekeel_table_findings{finding=~"position-deletes|equality-deletes", severity="high"} > 0
        for: 6h
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.table }} has many delete files"
          runbook: docs/operations/runbooks.md#small-files-or-deletes
      - alert: IcekeelDeletionOverdue
        expr: icekeel_table_deletion_overdue_seconds > 7 * 86400
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.table }} keeps data a week past its retention"
          runbook: docs/operations/runbooks.md#overdue-deletion
      - alert: IcekeelReplicaBehind
        expr: icekeel_table_replication_lag_seconds > 3600
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.table }} is over an hour behind its source"
          runbook: docs/operations/runbooks.md#replica-behind

  - name: icekeel-server
    rules:
      - alert: IcekeelNotRefreshing
        expr: |
          time() - icekeel_last_refresh_timestamp_seconds > 1800
          or up{job="icekeel"} == 0
          or absent(icekeel_last_refresh_timestamp_seconds)
        for: 15m
        labels: {severity: page}
        annotations:
          summary: icekeel is down or cannot list its tables, so no other alert can be trusted
          runbook: docs/operations/runbooks.md#not-refreshing
      - alert: IcekeelRepairsFailing
        expr: icekeel_table_repair_failures >= 3
        labels: {severity: ticket}
        annotations:
          summary: "Repairs of {{ $labels.table }} keep failing"
          runbook: docs/operations/runbooks.md#failing-repairs
      - alert: IcekeelCommitUnknown
        expr: |
          icekeel_commits_total{outcome="unknown"}
          unless icekeel_commits_total{outcome="unknown"} == icekeel_commits_total{outcome="unknown"} offset 1h
        labels: {severity: ticket}
        annotations:
          summary: "A commit to {{ $labels.table }} may or may not have been made"
          runbook: docs/operations/runbooks.md#failing-repairs
