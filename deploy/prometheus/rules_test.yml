# promtool test rules rules_test.yml
rule_files: [rules.yml]
evaluation_interval: 1m
tests:
  - name: a table that stays stale pages, a blip does not, and the page ends soon after the fix
    interval: 1m
    input_series:
      - {series: 'icekeel_table_freshness_seconds{table="stuck"}', values: 0x120 999x30 0x30}
      - {series: 'icekeel_table_freshness_seconds{table="blip"}', values: 0x135 999x3 0x42}
      - {series: 'icekeel_table_freshness_objective_seconds{table="stuck"}', values: 600x182}
      - {series: 'icekeel_table_freshness_objective_seconds{table="blip"}', values: 600x182}
    promql_expr_test:
      - expr: count by (table) (ALERTS{alertname="IcekeelFreshnessBurnFast", alertstate="firing"})
        eval_time: 140m
        exp_samples: [{labels: '{table="stuck"}', value: 1}]
      - expr: ALERTS{alertname="IcekeelFreshnessBurnFast"}
        eval_time: 160m
        exp_samples: []

  - name: each trouble raises its own alert, and a healthy table none
    interval: 1m
    input_series:
      - {series: icekeel_last_refresh_timestamp_seconds, values: 0+60x400}
      - {series: 'icekeel_table_up{table="well"}', values: 1x400}
      - {series: 'icekeel_table_findings{table="well", finding="small-files", severity="low"}', values: 1x400}
      - {series: 'icekeel_commits_total{table="well", outcome="unknown"}', values: 1x400}
      - {series: 'icekeel_table_up{table="a"}', values: 0x400}
      - {series: 'icekeel_table_findings{table="b", finding="duplicate-files", severity="high"}', values: 1x400}
      - {series: 'icekeel_table_findings{table="c", finding="small-files", severity="high"}', values: 1x400}
      - {series: 'icekeel_table_findings{table="d", finding="equality-deletes", severity="high"}', values: 1x400}
      - {series: 'icekeel_table_deletion_overdue_seconds{table="e"}', values: 700000x400}
      - {series: 'icekeel_table_replication_lag_seconds{table="f"}', values: 4000x400}
      - {series: 'icekeel_table_repair_failures{table="g"}', values: 3x400}
      - {series: 'icekeel_commits_total{table="h", outcome="unknown"}', values: _x390 1x10}
      - {series: 'icekeel_table_freshness_seconds{table="i"}', values: 0x100 999x9 0x290}
      - {series: 'icekeel_table_freshness_objective_seconds{table="i"}', values: 600x401}
    promql_expr_test:
      - expr: count by (alertname, table) (ALERTS{alertstate="firing"})
        eval_time: 400m
        exp_samples:
          - {labels: '{alertname="IcekeelTableUnreadable", table="a"}', value: 1}
          - {labels: '{alertname="IcekeelTableDamaged", table="b"}', value: 1}
          - {labels: '{alertname="IcekeelSmallFiles", table="c"}', value: 1}
          - {labels: '{alertname="IcekeelDeletesPilingUp", table="d"}', value: 1}
          - {labels: '{alertname="IcekeelDeletionOverdue", table="e"}', value: 1}
          - {labels: '{alertname="IcekeelReplicaBehind", table="f"}', value: 1}
          - {labels: '{alertname="IcekeelRepairsFailing", table="g"}', value: 1}
          - {labels: '{alertname="IcekeelCommitUnknown", table="h"}', value: 1}
          - {labels: '{alertname="IcekeelFreshnessBurnSlow", table="i"}', value: 1}

  - name: a server that has stopped refreshing pages
    interval: 1m
    input_series:
      - {series: icekeel_last_refresh_timestamp_seconds, values: 0x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples: [{labels: '{alertname="IcekeelNotRefreshing"}', value: 1}]
