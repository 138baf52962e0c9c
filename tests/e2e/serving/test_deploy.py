"""The notebook and the Kubernetes manifests of deploy/."""

import os

import nbformat
import pytest
import yaml
from nbclient import NotebookClient

from support.advised import make_unhealthy
from support.program import PYTHON_API, ROOT


def test_the_notebook_runs_from_top_to_bottom_and_changes_nothing(house, icekeel):
    before = make_unhealthy(house).files()
    notebook = nbformat.read(ROOT / "deploy/notebook/health.ipynb", 4)
    env = {"ICEKEEL_CATALOG": str(house.folder), **PYTHON_API}
    NotebookClient(notebook, timeout=300).execute(env=os.environ | icekeel.environment | env)
    outputs = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("<iframe" in output.get("text/html", "") for output in outputs) == 1
    assert sum("image/png" in output for output in outputs) == 2
    assert all(
        any(text in output.get("text/plain", "") for output in outputs) for text in ("small-files", "compact")
    )
    assert house.files() == before


@pytest.mark.parametrize("name", ["serve", "cronjob"])
def test_a_manifests_flags_and_policy_are_accepted(icekeel, name):
    def documents(stem):
        return list(yaml.safe_load_all((ROOT / f"deploy/kubernetes/{stem}.yaml").read_text()))

    (icekeel.home / "policy.yaml").write_text(documents("settings")[1]["data"]["policy.yaml"])
    spec = documents(name)[0]["spec"]
    pod = (spec["jobTemplate"]["spec"] if name == "cronjob" else spec)["template"]["spec"]
    assert pod["securityContext"]["runAsNonRoot"]
    words = [
        word.replace("/etc/icekeel/", "").replace("0.0.0.0", "127.0.0.1")
        for word in pod["containers"][0]["args"]
    ]
    assert "no catalog is given" in icekeel.run(*words, status=2).err
