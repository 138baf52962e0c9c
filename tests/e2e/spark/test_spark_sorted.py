"""After `fix`, Spark finds a sorted, analysed table as good as after its own rewrite."""

import json

import pyarrow.parquet as pq

from support.spark import local_path

ROWS = 60_000


def sorted_and_analysed(create, name):
    table = create(
        "id bigint, kind int, note string",
        name=name,
        properties={"write.parquet.row-group-size-bytes": 65536},
    )
    table.sql("ALTER TABLE {t} WRITE ORDERED BY id")
    for first in range(6):
        table.sql(
            f"INSERT INTO {{t}} SELECT id, int(id % 7), md5(string(id)) FROM range({first}, {ROWS}, 6, 1)"
        )
    table.spark.sql(f"CALL default.system.compute_table_stats('db.{name}')")
    return table


def distinct_counts(table):
    """As Spark's optimiser is told them."""
    session = table.spark.session
    session.conf.set("spark.sql.cbo.enabled", "true")
    try:
        plan = session.sql(f"SELECT * FROM {table}")._jdf.queryExecution().optimizedPlan()
        columns = plan.stats().attributeStats().toList()
        pairs = [columns.apply(n) for n in range(columns.size())]
        return {pair._1().name(): pair._2().distinctCount().toString() for pair in pairs}
    finally:
        session.conf.unset("spark.sql.cbo.enabled")


def bytes_opened(table, low, high):
    """Those of the row groups whose statistics do not rule the range out."""
    total = 0
    for file in table.sql("SELECT file_path FROM {t}.data_files"):
        footer = pq.read_metadata(local_path(file["file_path"]))
        for group in map(footer.row_group, range(footer.num_row_groups)):
            bounds = group.column(0).statistics
            if bounds.min <= high and bounds.max >= low:
                total += sum(group.column(n).total_compressed_size for n in range(group.num_columns))
    return total


def test_fix_keeps_the_statistics_the_order_id_and_the_pruning(icekeel, create):
    ours, theirs = sorted_and_analysed(create, "sorted_ours"), sorted_and_analysed(create, "sorted_theirs")
    counts, rows = distinct_counts(ours), ours.sql("SELECT count(*) n, sum(hash(*)) h FROM {t}")
    assert counts["kind"] == "Some(7)"
    icekeel.run("fix", *ours.arguments, "--yes")
    # The snapshot that was analysed shares its statistics file with the head.
    ours.spark.sql("CALL default.system.expire_snapshots('db.sorted_ours', TIMESTAMP '2999-01-01 00:00:00')")
    (statistics,) = ours.metadata()["statistics"]
    assert local_path(statistics["statistics-path"]).exists()
    theirs.spark.sql(
        "CALL default.system.rewrite_data_files(table => 'db.sorted_theirs', strategy => 'sort')"
    )

    assert ours.sql("SELECT count(*) n, sum(hash(*)) h FROM {t}") == rows
    assert distinct_counts(ours) == counts
    assert ours.sql("SELECT sort_order_id FROM {t}.data_files") == [
        {"sort_order_id": ours.java().sortOrder().orderId()}
    ]
    # Many ranges, so that it does not matter where a row group happens to end.
    opened = [
        sum(bytes_opened(table, low, low + 500) for low in range(0, ROWS, 997)) for table in (ours, theirs)
    ]
    assert opened[0] <= opened[1]


def test_spark_runs_the_printed_sort(icekeel, create):
    table = create("id bigint, kind int")
    for first in range(5):
        table.sql(f"INSERT INTO {{t}} SELECT id, 0 FROM range({first}, 20, 5, 1)")
    (icekeel.home / "policy.yaml").write_text("version: 1\ntables: [{match: '*', sort-order: '\"id\" desc'}]")
    for statement in icekeel.steps(*table.arguments, "--policy", "policy.yaml", "--for", "spark")["compact"][
        "statements"
    ]:
        table.spark.sql(statement)
    assert [row["id"] for row in table.sql("SELECT id FROM {t}")] == list(range(19, -1, -1))


def test_spark_reads_variants_that_a_compaction_kept_shredded(icekeel, create):
    table = create(
        "id int, v variant", properties={"format-version": 3, "write.parquet.shred-variants": "true"}
    )
    documents = [
        {"a": 10**n, "b": {"c": ["x", None, n]}, "price": 1.25, "ok": True, f"only {n}": "é" * 10 * n}
        for n in range(6)
    ]
    for n, document in enumerate(documents):
        table.sql(f"INSERT INTO {{t}} SELECT {n}, parse_json('{json.dumps(document, ensure_ascii=False)}')")

    def typed_columns():
        files = table.sql("SELECT file_path FROM {t}.data_files")
        schemas = [pq.read_metadata(local_path(file["file_path"])).schema for file in files]
        return {column.path for schema in schemas for column in schema if column.path.endswith("typed_value")}

    before = typed_columns()
    assert icekeel.json("compact", *table.arguments, "--yes")["steps"][0]["actual"]["data_files_after"] == 1
    assert "v.typed_value.price.typed_value" in before
    assert typed_columns() == before
    assert [
        json.loads(row["j"]) for row in table.sql("SELECT to_json(v) j FROM {t} ORDER BY id")
    ] == documents
