"""Diagnose, repair, load and query Apache Iceberg tables, without Spark.

    import icekeel

    table = icekeel.connect("prod").table("db.events")
    print(table.doctor().findings)
    table.fix()

A method is named for its command, and a keyword for its flag. Calling a method is the confirmation, and
`dry_run=True` previews. Each call runs the icekeel program as a child process.
"""

from icekeel._catalog import Catalog, connect, demo, table
from icekeel._process import program_path
from icekeel._record import Record, Records
from icekeel._rows import Rows
from icekeel._table import Table
from icekeel.errors import (
    CancelledError,
    ConflictError,
    Error,
    OutcomeUnknownError,
    ProblemFoundError,
    UsageError,
)
from icekeel.results import Change, Diagnoses, Diagnosis, Finding, Plan, Receipt, Step

__all__ = [
    "CancelledError",
    "Catalog",
    "Change",
    "ConflictError",
    "Diagnoses",
    "Diagnosis",
    "Error",
    "Finding",
    "OutcomeUnknownError",
    "Plan",
    "ProblemFoundError",
    "Receipt",
    "Record",
    "Records",
    "Rows",
    "Step",
    "Table",
    "UsageError",
    "connect",
    "demo",
    "program_path",
    "table",
]
