"""An example DAG: repair each night, and then fail if a table is still unhealthy."""

from datetime import UTC, datetime

from airflow import DAG
from airflow.providers.standard.operators.bash import BashOperator

TABLES = "--catalog glue 'sales.*' --policy /etc/icekeel/policy.yaml"

with DAG(
    "icekeel_nightly",
    schedule="0 2 * * *",
    start_date=datetime(2026, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
):
    # A repair that was stopped, or conflicted with another writer, is safe to run again.
    fix = BashOperator(task_id="fix", bash_command=f"icekeel fix {TABLES} --max-duration 3h --yes", retries=1)
    doctor = BashOperator(task_id="doctor", bash_command=f"icekeel doctor {TABLES} --fail-on high")
    fix.set_downstream(doctor)
