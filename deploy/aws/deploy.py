"""Deploys stack.yaml and stages the files that it names; or tears it down.

deploy.py up icekeel --wheel build/packages/icekeel-*.whl
deploy.py up icekeel --wheel ... Mode=Existing ExistingBucket=lake Database=sales
deploy.py down icekeel
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import boto3
from botocore.exceptions import ClientError

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def describe(stack: str) -> Any:
    try:
        return boto3.client("cloudformation").describe_stacks(StackName=stack)["Stacks"][0]
    except ClientError as error:
        if "does not exist" in str(error):
            return None
        raise


def values(items: list[dict[str, str]], kind: str) -> dict[str, str]:
    return {item[f"{kind}Key"]: item[f"{kind}Value"] for item in items}


def deploy(stack: str, parameters: dict[str, str]) -> bool:
    """Whether it is new. An update keeps the parameters that are not given."""
    client = boto3.client("cloudformation")
    earlier = describe(stack)
    parameters = (values(earlier["Parameters"], "Parameter") if earlier else {}) | parameters
    try:
        (client.update_stack if earlier else client.create_stack)(
            StackName=stack,
            TemplateBody=(HERE / "stack.yaml").read_text(),
            Parameters=[{"ParameterKey": key, "ParameterValue": value} for key, value in parameters.items()],
            Capabilities=["CAPABILITY_IAM"],
        )
        client.get_waiter(f"stack_{'update' if earlier else 'create'}_complete").wait(StackName=stack)
    except ClientError as error:
        if "No updates" not in str(error):
            raise
    return not earlier


def notebook_with(settings: dict[str, str], wheel: str) -> str:
    notebook = json.loads((ROOT / "deploy/notebook/health.ipynb").read_text())
    (cell,) = (cell for cell in notebook["cells"] if cell["id"] == "settings")
    cell["source"] = [f"{name} = {value!r}\n" for name, value in settings.items()]
    # A Glue session installs what this magic names, if it comes before any other code.
    magic = {"id": "install", "source": [f"%additional_python_modules {wheel}"]}
    notebook["cells"].insert(0, cell | magic)
    return json.dumps(notebook)


def up(stack: str, wheel: Path, given: dict[str, str]) -> None:
    is_new = deploy(stack, given | {"Wheel": wheel.name})
    found = describe(stack)
    bucket = values(found["Outputs"], "Output")["Bucket"]
    parameters = values(found["Parameters"], "Parameter")
    s3 = boto3.client("s3")
    for path in (wheel, ROOT / "deploy/spark/maintain.py", ROOT / "src/lab/demo.json"):
        s3.upload_file(str(path), bucket, f"scripts/{path.name}")
    model = parameters.get("AdvisorModelArn")
    settings = {
        "CATALOG": "glue",
        "TABLES": parameters.get("Database", "icekeel_demo"),
        "MODEL": f"bedrock:{model}" if model else "",
    }
    notebook = notebook_with(settings, f"s3://{bucket}/scripts/{wheel.name}")
    s3.put_object(Bucket=bucket, Key=f"notebooks/{stack}-notebook.ipynb", Body=notebook)
    print(f"Deployed the Glue jobs {stack} and {stack}-notebook. Receipts will be in s3://{bucket}/state.")
    if is_new and parameters.get("Mode", "Full") == "Full":
        boto3.client("glue").start_job_run(
            JobName=stack, Arguments={"--lab": f"s3://{bucket}/scripts/demo.json"}
        )
        print("A run of the job is making the demo's tables.")


def down(stack: str, is_confirmed: bool) -> None:
    found = describe(stack) or sys.exit(f"There is no stack {stack} in this region.")
    if not found.get("Description", "").startswith("icekeel"):
        sys.exit(f"The stack {stack} is not icekeel's.")
    bucket = values(found.get("Outputs", []), "Output").get("Bucket")
    if not is_confirmed:
        sys.exit(
            f"This deletes the stack, and all that is in its own bucket, {bucket}. Pass --yes to go ahead."
        )
    if bucket:
        boto3.resource("s3").Bucket(bucket).objects.delete()
    client = boto3.client("cloudformation")
    client.delete_stack(StackName=stack)
    client.get_waiter("stack_delete_complete").wait(StackName=stack)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("verb", choices=["up", "down"])
    parser.add_argument("stack")
    parser.add_argument("parameters", nargs="*", metavar="NAME=VALUE", help="of stack.yaml")
    parser.add_argument("--wheel", type=Path, help="from ./dev package")
    parser.add_argument("--yes", action="store_true")
    arguments = parser.parse_intermixed_args()
    if arguments.verb == "down":
        return down(arguments.stack, arguments.yes)
    if not arguments.wheel or arguments.wheel.suffix != ".whl" or not arguments.wheel.is_file():
        parser.error("--wheel must name the .whl that ./dev package makes")
    return up(
        arguments.stack, arguments.wheel, dict(text.partition("=")[::2] for text in arguments.parameters)
    )


if __name__ == "__main__":
    main()
