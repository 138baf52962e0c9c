"""The rules and dashboards of deploy/, against a real Prometheus."""

import json
import os
import re
import shutil
import subprocess
from urllib.parse import urlencode

import pytest
import yaml

from support.lab import Lab, column, create
from support.lakes.servers import free_port, is_listening, running
from support.program import ROOT
from support.served import eventually, fetch, serving
from support.warehouse import Warehouse

RULES = ROOT / "deploy/prometheus/rules.yml"

pytestmark = pytest.mark.skipif(
    not shutil.which("promtool") and not os.environ.get("ICEKEEL_REQUIRE_PROMETHEUS"),
    reason="needs prometheus and promtool",
)


def promtool(*arguments, stdin=""):
    done = subprocess.run(["promtool", *arguments], input=stdin, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_rules_pass_their_tests_and_each_alert_has_a_runbook():
    promtool("test", "rules", RULES.with_name("rules_test.yml"))
    headings = re.findall(r"^## (.*)", (ROOT / "docs/operations/runbooks.md").read_text(), re.M)
    alerts = [
        rule
        for group in yaml.safe_load(RULES.read_text())["groups"]
        for rule in group["rules"]
        if "alert" in rule
    ]
    assert {alert["annotations"]["runbook"] for alert in alerts} == {
        "docs/operations/runbooks.md#" + heading.lower().replace(" ", "-") for heading in headings
    }
    assert {alert["labels"]["severity"] for alert in alerts} == {"page", "ticket"}


def test_a_trickle_raises_its_alert_the_policy_repairs_it_and_the_alert_clears(house, icekeel, tmp_path):
    Lab(icekeel, house.folder).run(create([column("id", "bigint", "sequence")], "db.t", commits=25))
    standby = Warehouse(icekeel, tmp_path / "standby")
    house.run("replicate", "db.t", "--to-catalog", standby.folder, "--yes")
    rows, ours, theirs = house.tuples(), free_port(), free_port()
    job = {"job_name": "icekeel", "static_configs": [{"targets": [f"127.0.0.1:{ours}"]}]}
    often = {"scrape_interval": "200ms", "evaluation_interval": "200ms"}
    (tmp_path / "p.yml").write_text(
        json.dumps({"global": often, "rule_files": [str(RULES)], "scrape_configs": [job]})
    )

    def query(expression):
        status, body = fetch(f"http://127.0.0.1:{theirs}/api/v1/query?{urlencode({'query': expression})}")
        assert status in (200, 503), body
        return status == 200 and json.loads(body)["data"]["result"]

    alert = 'ALERTS{alertname="IcekeelSmallFiles", table="db.t"}'
    command = [
        "prometheus",
        "--config.file=p.yml",
        "--storage.tsdb.path=data",
        f"--web.listen-address=127.0.0.1:{theirs}",
    ]
    with running(command, tmp_path, lambda: is_listening(theirs)):
        with serving(standby, "--replicas-of", house.folder, port=ours):
            eventually(lambda: query("icekeel_table_replication_lag_seconds"))
        with serving(house, port=ours):
            eventually(lambda: query(alert) and query("absent(icekeel_table_replication_lag_seconds)"))
        rule = {"match": "db", "actions": ["compact"], "freshness": "1h"}
        with serving(house, policy={"tables": [rule]}, port=ours) as served:
            eventually(lambda: query("icekeel_table_data_files == 1") and query(f"absent({alert})"))
            eventually(lambda: query("icekeel_table_repair_failures") and query("table:icekeel_stale:bool"))
            promtool("check", "metrics", stdin=fetch(f"{served.url}/metrics")[1])
            texts = [path.read_text() for path in (ROOT / "deploy/grafana").glob("*.json")]
            panels = [panel for text in texts for panel in json.loads(text)["panels"]]
            assert len(panels) > 20
            for target in (target for panel in panels for target in panel["targets"]):
                query(target["expr"].replace("$catalog", "default").replace("$table", "db.t"))
            for name in set(re.findall(r"icekeel_\w+(?![\w:])", "".join(texts) + RULES.read_text())):
                assert query(f"last_over_time({name}[5m])"), name
    assert house.tuples() == rows
