"""Airflow operators: one repairs tables, and one fails on findings. They need `icekeel[airflow]`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import quote

from airflow.sdk import BaseOperator, Connection
from airflow.sdk.exceptions import AirflowFailException

import icekeel

T = TypeVar("T")

#: The members of an AWS connection's extra, and the properties that they become.
AWS_EXTRAS = {
    "aws_access_key_id": "client.access-key-id",
    "aws_secret_access_key": "client.secret-access-key",
    "aws_session_token": "client.session-token",
    "region_name": "client.region",
    "profile_name": "client.profile-name",
    "role_arn": "client.role-arn",
}


def _aws_properties(connection: Any) -> dict[str, Any]:
    extra = connection.extra_dejson
    properties = {ours: extra[theirs] for theirs, ours in AWS_EXTRAS.items() if extra.get(theirs)}
    if connection.login:
        properties |= {
            "client.access-key-id": connection.login,
            "client.secret-access-key": connection.password,
        }
    for service in ("s3", "glue", "sts"):
        own = extra.get("service_config", {}).get(service, {})
        if endpoint := own.get("endpoint_url", extra.get("endpoint_url")):
            properties[f"{service}.endpoint"] = endpoint
    return properties | {key: value for key, value in extra.items() if "." in key or key == "warehouse"}


def catalog_of(connection: Any) -> tuple[str, dict[str, Any]]:
    """The catalog that an Airflow connection names, and its properties."""
    kind, properties = connection.conn_type, dict(connection.extra_dejson)
    address = f"{connection.host}:{connection.port}" if connection.port else connection.host
    if kind == "aws":
        return "glue", _aws_properties(connection)
    if kind == "postgres":
        login = ":".join(quote(part, safe="") for part in (connection.login, connection.password) if part)
        tls = "&".join(
            f"{key}={quote(str(value))}" for key, value in properties.items() if key.startswith("ssl")
        )
        return (
            f"postgresql://{login}@{address}/{quote(connection.schema or '')}{tls and '?'}{tls}",
            properties,
        )
    if kind == "hive_metastore":
        return f"thrift://{address}", properties
    if not connection.host:
        raise AirflowFailException(
            f"The connection {connection.conn_id} has no host, which should name the catalog."
        )
    if connection.password:
        is_oauth = bool(connection.login)
        secret = f"{connection.login}:{connection.password}" if is_oauth else connection.password
        properties.setdefault("credential" if is_oauth else "token", secret)
    if "://" in connection.host:
        scheme, _, rest = connection.host.partition("://")
        host, slash, path = rest.partition("/")
        address = f"{scheme}://{host}{f':{connection.port}' if connection.port else ''}{slash}{path}"
    elif kind in ("http", "https", "iceberg"):
        address = f"{connection.schema or ('http' if kind == 'http' else 'https')}://{address}"
    return str(address), properties


class _IcekeelOperator(BaseOperator):  # type: ignore[misc]
    template_fields: Sequence[str] = (
        "tables",
        "catalog",
        "conn_id",
        "aws_conn_id",
        "options",
        "connect_options",
    )

    def __init__(
        self,
        *,
        tables: str | Sequence[str],
        catalog: str | None = None,
        conn_id: str | None = None,
        aws_conn_id: str | None = None,
        options: Mapping[str, Any] | None = None,
        connect_options: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if catalog and conn_id:
            raise ValueError("catalog and conn_id exclude each other")
        self.tables, self.catalog, self.conn_id, self.aws_conn_id = tables, catalog, conn_id, aws_conn_id
        self.options, self.connect_options = dict(options or {}), dict(connect_options or {})
        self._lake: icekeel.Catalog | None = None
        self._is_killed = False

    def on_kill(self) -> None:
        self._is_killed = True
        if self._lake is not None:
            self._lake.cancel()

    def _run(self, call: Callable[..., T], on_failure: Callable[[Any], object]) -> T:
        """`call` is a method of Catalog. A failure that another try cannot safely mend uses up no retry."""
        catalog, properties = catalog_of(Connection.get(self.conn_id)) if self.conn_id else (self.catalog, {})
        if self.aws_conn_id:
            properties = _aws_properties(Connection.get(self.aws_conn_id)) | properties
        settings = self.connect_options | {"prop": properties | self.connect_options.get("prop", {})}
        self._lake = icekeel.connect(catalog, **settings)
        if self._is_killed:
            raise icekeel.CancelledError("the task was killed before it started")
        try:
            return call(
                self._lake, *([self.tables] if isinstance(self.tables, str) else self.tables), **self.options
            )
        except icekeel.Error as error:
            if error.result is not None:
                on_failure(error.result)
            if isinstance(
                error, icekeel.UsageError | icekeel.OutcomeUnknownError | icekeel.ProblemFoundError
            ):
                raise AirflowFailException(str(error)) from error
            raise


class IcekeelFixOperator(_IcekeelOperator):
    """Repairs tables, as `Catalog.fix` does.

    The receipt is the task's XCom, and its XCom `receipt` on a failure too.

    Airflow's `retries` apply after a conflict, a failed request or a kill. They do not apply after a wrong
    argument, or a commit whose outcome is unknown.

    Args:
        tables: Names or globs.
        catalog: As for `icekeel.connect`, if there is no `conn_id`.
        conn_id: The Airflow connection of the catalog.
        aws_conn_id: The Airflow connection of the tables' files on S3.
        options: Keywords of `Catalog.fix`, such as `only` or `max_duration`.
        connect_options: Keywords of `icekeel.connect`, such as `policy` or `memory`.
    """

    def execute(self, context: Any) -> dict[str, Any]:
        def record(receipt: icekeel.Receipt) -> dict[str, Any]:
            # A step may list thousands of partitions, which would bloat Airflow's database.
            steps = [
                {k: v for k, v in step.items() if k != "partitions"}
                for step in receipt.to_dict().get("steps", [])
            ]
            for step in steps:
                self.log.info("%s: %s %s. %s", step["table"], step["action"], step["status"], step["summary"])
            brief = receipt.to_dict() | {"steps": steps}
            context["ti"].xcom_push(key="receipt", value=brief)
            return brief

        return record(self._run(icekeel.Catalog.fix, record))


class IcekeelCheckOperator(_IcekeelOperator):
    """Fails, without a retry, if a table has a finding of the severity `fail_on` or worse.

    The findings are the task's XCom, and its XCom `findings` on a failure too. The other arguments are
    those of `IcekeelFixOperator`, with `options` for `Catalog.doctor`.
    """

    def __init__(self, *, fail_on: str = "high", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.options.setdefault("fail_on", fail_on)

    def execute(self, context: Any) -> list[dict[str, Any]]:
        def record(diagnoses: icekeel.Diagnoses) -> list[dict[str, Any]]:
            tables = diagnoses.tables or ()
            findings = [
                {"table": table.table, **finding.to_dict()} for table in tables for finding in table.findings
            ]
            context["ti"].xcom_push(key="findings", value=findings)
            return findings

        return record(self._run(icekeel.Catalog.doctor, record))
