"""What a new user does first: `demo`, then `fix`, at the demo's full size."""

from support.lab import Lab

UNHEALTHY = "demo.clickstream_micro"
OTHERS = ["demo.web_events_large", "demo.customers_unpartitioned"]


def test_spark_and_pyiceberg_read_the_same_rows_after_the_demo_is_fixed(icekeel, spark):
    icekeel.run("demo")
    lab = Lab(icekeel, icekeel.home / "icekeel-demo")

    def by_spark():
        location = lab.table(UNHEALTHY).metadata_location
        spark.sql("CREATE NAMESPACE IF NOT EXISTS default.db")
        spark.sql(f"CALL default.system.register_table('db.demo_clicks', '{location}')")
        found = spark.sql("SELECT * FROM default.db.demo_clicks")
        spark.sql("DROP TABLE default.db.demo_clicks")
        return sorted(found, key=repr)

    def versions():
        return [lab.table(name).metadata_location for name in (UNHEALTHY, *OTHERS)]

    rows, spark_rows, before = lab.rows(UNHEALTHY, by="event_id"), by_spark(), versions()
    assert len(spark_rows) == len(rows) > 0

    steps = icekeel.json("fix", "--all", "-c", lab.folder, "--yes")["steps"]
    for step in steps:
        assert (step["table"], step["status"]) == (UNHEALTHY, "done")
        counts = {k: v for k, v in step["forecast"].items() if k.endswith(("_before", "_removed", "_added"))}
        assert {key: step["actual"][key] for key in counts} == counts
    assert len(lab.table(UNHEALTHY).inspect.data_files()) == len({row["country"] for row in rows})
    assert len(lab.table(UNHEALTHY).inspect.delete_files()) == 0
    assert (lab.rows(UNHEALTHY, by="event_id"), by_spark()) == (rows, spark_rows)

    after = versions()
    assert after[1:] == before[1:]
    assert icekeel.json("fix", "--all", "-c", lab.folder, "--yes")["steps"] == []
    assert versions() == after
