"""Glue and Athena for the console: moto, behind a mock that pages its lists and plays Athena."""

import json
import urllib.request

import boto3
import botocore.validate
import pytest

from support.lakes.glue import answer, fault, is_ours
from support.lakes.proxy import Proxy, Request

LISTS = {
    "GetDatabases": "DatabaseList",
    "GetTables": "TableList",
    "GetPartitions": "Partitions",
    "GetJobs": "Jobs",
    "GetJobRuns": "JobRuns",
    "GetCrawlers": "Crawlers",
}


def within_limits(body, shape):
    """botocore checks the least that a member may be, and not the most."""
    for key, value in body.items():
        most = shape.members[key].metadata.get("max")
        if most is not None and (value if isinstance(value, int) else len(value)) > most:
            return False
    return True


class Account(Proxy):
    """Holds each request of icekeel's against AWS's model of its service; `faults` has those that fail.

    `answers` overrides an operation with a function of the request's body.
    """

    def __init__(self, moto):
        super().__init__(moto, self.intercept)
        self.glue, athena = (
            boto3.client(name, endpoint_url=moto, region_name="us-east-1") for name in ("glue", "athena")
        )
        self.models = {"AWSGlue": self.glue.meta.service_model, "AmazonAthena": athena.meta.service_model}
        self.calls = []
        self.faults = []
        self.answers = {}
        #: What Athena says of any query.
        self.execution = {"Status": {"State": "SUCCEEDED"}}
        self.result = [["n"]]

    def sent(self, operation):
        return [body for name, body in self.calls if name == operation]

    def intercept(self, request, forward):
        if not is_ours(request):
            return forward()
        target, operation = request.headers["x-amz-target"].split(".")
        body, model = json.loads(request.body), self.models[target]
        self.calls.append((operation, dict(body)))
        shape = model.operation_model(operation).input_shape
        report = botocore.validate.ParamValidator().validate(body, shape)
        is_signed = f"/{model.signing_name}/aws4_request" in request.headers["authorization"]
        if report.has_errors() or not within_limits(body, shape) or not is_signed:
            self.faults.append((operation, body, report.generate_report()))
            return fault("InvalidInputException", report.generate_report())
        if operation in self.answers:
            return self.answers[operation](body)
        if target == "AmazonAthena":
            return answer(self.athena(operation, body))
        return self.page(request, operation, body) if operation in LISTS else forward()

    def page(self, request, operation, body):
        """At most 60 to a reply, however many are asked for."""
        first, most, items = int(body.pop("NextToken", 0)), min(body.pop("MaxResults"), 60), []
        while True:
            reply = self.forward(Request("POST", "/", request.headers, json.dumps(body).encode()))
            if reply.status != 200:
                return reply
            page = json.loads(reply.body)
            items += page[LISTS[operation]]
            if not page.get("NextToken"):
                break
            body["NextToken"] = page["NextToken"]
        more = {"NextToken": str(first + most)} if first + most < len(items) else {}
        return answer({LISTS[operation]: items[first : first + most]} | more)

    def athena(self, operation, body):
        if operation == "StartQueryExecution":
            return {"QueryExecutionId": "query-1"}
        if operation == "GetQueryExecution":
            return {"QueryExecution": {"StatementType": "DML"} | self.execution}
        if operation == "StopQueryExecution":
            return {}
        first = int(body.get("NextToken", 0))
        end = first + body["MaxResults"]
        rows = [
            {"Data": [{} if v is None else {"VarCharValue": v} for v in row]}
            for row in self.result[first:end]
        ]
        columns = {"ColumnInfo": [{"Name": name, "Type": "varchar"} for name in self.result[0]]}
        more = {"NextToken": str(end)} if end < len(self.result) else {}
        return {"ResultSet": {"Rows": rows, "ResultSetMetadata": columns}} | more


@pytest.fixture
def account(moto, icekeel):
    """An empty account, which is the only source that the program finds."""
    urllib.request.urlopen(f"{moto}/moto-api/reset", b"", timeout=60).close()
    with Account(moto) as mock:
        icekeel.environment["AWS_ENDPOINT_URL"] = mock.url
        yield mock
    assert mock.faults == []
    assert all(
        name.startswith("Get")
        or name.endswith(("QueryExecution", "ListQueryExecutions", "GetTableOptimizer"))
        for name, _ in mock.calls
    )
