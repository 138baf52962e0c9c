"""An example DAG: repair each night, and then fail if a table is still unhealthy."""

from datetime import UTC, datetime

from airflow.sdk import DAG

from icekeel.airflow import IcekeelCheckOperator, IcekeelFixOperator

with DAG(
    "icekeel_nightly",
    schedule="0 2 * * *",
    start_date=datetime(2026, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
    params={"tables": "sales.*"},
    default_args={"conn_id": "lake", "retries": 1},
):
    fix = IcekeelFixOperator(task_id="fix", tables="{{ params.tables }}", options={"max_duration": "3h"})
    check = IcekeelCheckOperator(task_id="check", tables="{{ params.tables }}", fail_on="high")
    fix.set_downstream(check)
