"""iam, CloudWatch and the CloudFormation stack."""

import fnmatch
import json
import os
import subprocess
import sys
from urllib.parse import parse_qs, unquote, urlsplit

import boto3
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import yaml

from support.lakes.glue import is_ours, operation_of
from support.lakes.proxy import Proxy
from support.lakes.s3_faults import s3_error
from support.program import ROOT

STACK = ROOT / "deploy/aws"


def s3_call(request):
    """The action and the resource that S3 would check, from the request alone."""
    url = urlsplit(request.target)
    query, path = parse_qs(url.query, keep_blank_values=True), unquote(url.path).strip("/")
    if "delete" in query:
        return "s3:DeleteObject", f"arn:aws:s3:::{path}/" + request.body.split(b"<Key>")[1].split(b"<")[
            0
        ].decode()
    if "/" not in path:
        return "s3:GetBucketVersioning" if "versioning" in query else "s3:ListBucket", f"arn:aws:s3:::{path}"
    removal = "s3:AbortMultipartUpload" if "uploadId" in query else "s3:DeleteObject"
    action = {"GET": "s3:GetObject", "HEAD": "s3:GetObject", "DELETE": removal}.get(
        request.method, "s3:PutObject"
    )
    return action, f"arn:aws:s3:::{path}"


def glue_call(request):
    body = json.loads(request.body)
    body = body.get("Entries", [body])[0]
    database = body.get("DatabaseName") or body.get("databaseName")
    table = body.get("Name") or body.get("tableName") or body.get("TableInput", {}).get("Name")
    resource = f"table/{database}/{table}" if table else "catalog"
    return f"glue:{operation_of(request)}", f"arn:aws:glue:us-east-1:123456789012:{resource}"


@pytest.mark.parametrize("purpose", ["read", "repair"])
def test_the_printed_policy_covers_exactly_the_calls_that_are_made(open_lake, icekeel, minio, glue, purpose):
    lake = open_lake("glue")
    name, large = lake.trickle(), f"{lake.space}.large"
    rows = pa.table({"a": np.random.default_rng(1).integers(0, 1 << 62, 1_300_000)})
    lake.catalog.create_table(large, rows.schema).append(rows)
    statements = icekeel.json("iam", lake.space, "--for", purpose)["policy"]["Statement"]
    glue.requests.clear()
    with Proxy(minio.url) as s3:
        lake.configure({"s3.endpoint": s3.url})
        for command in (["doctor", lake.space], ["metrics", name, "--deep"], ["scan", name], ["check", name]):
            icekeel.run(*command)
        if purpose == "repair":
            icekeel.run("compact", name, "--yes")
            icekeel.run("expire", name, "--older-than", "0s", "--yes")
            table = lake.catalog.load_table(name)
            table.io.new_output(f"{table.location()}/data/orphan.parquet").create().close()
            icekeel.run("orphans", name, "--older-than", "0s", "--unsafe-recent", "--yes")
            s3.interceptor = lambda r, forward: (
                s3_error(403, "AccessDenied") if "partNumber=2" in r.target else forward()
            )
            icekeel.run("compact", large, "--rewrite-all", "--yes", status=1)
    calls = {*map(s3_call, s3.requests), *map(glue_call, filter(is_ours, glue.requests))}
    for copy in (request for request in s3.requests if "x-amz-copy-source" in request.headers):
        calls.add(("s3:GetObjectTagging", "arn:aws:s3:::" + unquote(copy.headers["x-amz-copy-source"][1:])))
        calls.add(("s3:PutObjectTagging", s3_call(copy)[1]))
    granted = [(a, r) for statement in statements for a in statement["Action"] for r in statement["Resource"]]
    assert {action for action, _ in calls} == {action for action, _ in granted}
    refused = {
        call
        for call in calls
        if not any(a == call[0] and fnmatch.fnmatchcase(call[1], r) for a, r in granted)
    }
    # Other tests' tables. Where one cannot be read, its metadata file's name shows where it lives.
    assert {call for call in refused if lake.space in call[1] or call[0] != "s3:GetObject"} == set()


def test_a_key_and_a_namespace_are_allowed_if_named(open_lake, icekeel):
    name = open_lake("sqlite").trickle(commits=1)
    key = "arn:aws:kms:us-east-1:123456789012:key/1"
    policy = json.loads(
        icekeel.run("iam", name, "--for", "repair", "--kms-key", key, "--cloudwatch", "Lake").out
    )
    assert [s["Action"] for s in policy["Statement"] if s["Resource"] == [key]] == [
        ["kms:Decrypt"],
        ["kms:GenerateDataKey"],
    ]
    assert policy["Statement"][-1]["Condition"] == {"StringEquals": {"cloudwatch:namespace": "Lake"}}
    assert "glue" not in json.dumps(policy)


def test_a_state_folder_on_s3_is_allowed_for_repairs(open_lake, icekeel):
    name = open_lake("sqlite").trickle(commits=1)
    policy = icekeel.json("iam", name, "--for", "repair", "--state", "s3://ops/state")["policy"]
    allowed = {s["Sid"] for s in policy["Statement"] if "arn:aws:s3:::ops/state/*" in s["Resource"]}
    assert allowed == {"ReadFiles", "ChangeFiles"}


def test_cloudwatch_gets_the_samples_metrics_as_pandas_computes_them(house, moto):
    sizes = {"a": 1, "é": 2, "c": 9}
    house.fill(
        [{"part": part} for part, rows in sizes.items() for _ in range(rows)], "--partition-by", "part"
    )
    house.run("metrics", "--cloudwatch", "Lake", env={"AWS_ENDPOINT_URL_CLOUDWATCH": moto})
    listed = boto3.client("cloudwatch", "us-east-1", endpoint_url=moto).list_metrics(Namespace="Lake")[
        "Metrics"
    ]
    assert len({metric["MetricName"] for metric in listed}) == 27
    assert all({"Name": "table_name", "Value": "db.t"} in metric["Dimensions"] for metric in listed)
    data = house.json("metrics", "--cloudwatch", "Lake", "--dry-run")["metric_data"]
    values, counts = {datum["MetricName"]: datum["Value"] for datum in data}, pd.Series(sizes)
    assert values["partitions.skew_record_count"] == round(counts.skew(), 2)
    assert values["partitions.deviation_record_count"] == round(counts.std(), 2)
    assert (values["snapshot.added_records"], values["files.max_record_count"]) == (12, 9)
    assert "part=%C3%A9" in json.dumps(data)


def test_the_template_passes_cfn_lint():
    subprocess.run(["cfn-lint", STACK / "stack.yaml"], check=True)


def test_the_stack_allows_foundation_models_only_through_its_inference_profile():
    template = yaml.load((STACK / "stack.yaml").read_text(), yaml.BaseLoader)
    (policy,) = template["Resources"]["Role"]["Properties"]["Policies"]
    chosen = [one[1] for one in policy["PolicyDocument"]["Statement"] if isinstance(one, list)]
    direct, routed = (one for one in chosen if one["Action"] == "bedrock:InvokeModel")
    assert routed["Condition"] == {"StringEquals": {"bedrock:InferenceProfileArn": direct["Resource"]}}
    # The model of a global profile has no region.
    for region in ("eu-west-3", ""):
        model = f"arn:${{AWS::Partition}}:bedrock:{region}::foundation-model/some-model"
        assert fnmatch.fnmatchcase(model, routed["Resource"])


@pytest.mark.parametrize("mode", ["Full", "Existing"])
def test_the_stack_deploys_and_its_teardown_spares_the_users_bucket(moto, tmp_path, mode):
    def deploy(*arguments):
        command = [sys.executable, STACK / "deploy.py", *arguments]
        env = os.environ | {"AWS_ENDPOINT_URL": moto, "AWS_DEFAULT_REGION": "us-east-1"}
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False)

    s3, glue, stacks = (
        boto3.client(name, "us-east-1", endpoint_url=moto) for name in ("s3", "glue", "cloudformation")
    )
    stack = f"icekeel-{mode.lower()}"
    s3.create_bucket(Bucket="theirs")
    s3.put_object(Bucket="theirs", Key="rows", Body=b"kept")
    # moto makes no Glue job from a template.
    glue.create_job(Name=stack, Role="role", Command={"Name": "glueetl"})
    (tmp_path / "icekeel-0-py3-none-any.whl").write_bytes(b"wheel")
    done = deploy(
        "up",
        stack,
        "--wheel",
        tmp_path / "icekeel-0-py3-none-any.whl",
        f"Mode={mode}",
        "ExistingBucket=theirs",
    )
    assert done.returncode == 0, done.stderr
    bucket = stacks.describe_stacks(StackName=stack)["Stacks"][0]["Outputs"][0]["OutputValue"]
    staged = {one["Key"] for one in s3.list_objects_v2(Bucket=bucket)["Contents"]}
    assert staged >= {
        "scripts/icekeel-0-py3-none-any.whl",
        "scripts/maintain.py",
        f"notebooks/{stack}-notebook.ipynb",
    }
    assert len(glue.get_job_runs(JobName=stack)["JobRuns"]) == (mode == "Full")
    assert "--yes" in deploy("down", stack).stderr
    done = deploy("down", stack, "--yes")
    assert done.returncode == 0, done.stderr
    assert bucket not in {one["Name"] for one in s3.list_buckets()["Buckets"]}
    assert s3.get_object(Bucket="theirs", Key="rows")["Body"].read() == b"kept"
