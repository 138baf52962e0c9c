"""For each finding's id, a function that gives an empty, unpartitioned Forge table just that fault."""

from support.forge import DAY, GIB, KIB, MIB, MINUTE

FAULTS = {}


def fault(plant):
    FAULTS[plant.__name__.replace("_", "-")] = plant
    return plant


def stream(table, summary=None, commits=12, every=MINUTE, until=0, size=MIB, files=1, partition=()):
    """Regular commits, the last of them `until` ago. `summary` may be a function of the commit's number."""
    for number in range(commits):
        table.commit(
            [table.data(size, *partition) for _ in range(files)],
            ago=until + every * (commits - 1 - number),
            summary=summary(number) if callable(summary) else summary,
        )


def one_file(table, **options):
    file = table.data()
    table.commit([file], **options)
    return file


@fault
def small_files(table):
    table.commit([table.data(MIB) for _ in range(120)])


@fault
def undersized_files(table):
    table.commit([table.data(100 * MIB) for _ in range(10)])


@fault
def oversized_files(table):
    table.commit([table.data(2 * GIB)])


@fault
def trickle_ingest(table):
    stream(table)


@fault
def stale_writer(table):
    stream(table, size=512 * MIB, until=DAY)


@fault
def deleted_rows(table):
    table.commit([table.position_deletes(one_file(table), records=300)])


@fault
def position_deletes(table):
    file = one_file(table)
    table.commit([table.position_deletes(file) for _ in range(6)])


@fault
def equality_deletes(table):
    one_file(table)
    table.commit([table.equality_deletes() for _ in range(6)])


@fault
def dangling_deletes(table):
    file = one_file(table)
    table.commit([table.position_deletes(file)])
    table.commit([table.data()], remove=[file])


@fault
def over_partitioned(table):
    table.set_spec([("ts", "hour")])
    table.commit([table.data(2 * MIB, hour) for hour in range(240)])


@fault
def under_partitioned(table):
    table.commit([table.data() for _ in range(200)])


@fault
def partition_skew(table):
    table.set_spec([("region", "identity")])
    table.commit([table.data(512 * MIB, region) for region in ["hot"] * 16 + list("abcd")])


@fault
def small_manifests(table):
    for _ in range(25):
        one_file(table)


@fault
def scattered_manifests(table):
    table.set_spec([("region", "identity")])
    table.metadata["properties"]["commit.manifest.target-size-bytes"] = str(5 * KIB)
    for _ in range(12):
        table.commit([table.data(512 * MIB, f"r{i}") for i in range(25)])


@fault
def missing_statistics(table):
    table.commit([table.data(lower_bounds=None, upper_bounds=None) for _ in range(6)])


@fault
def old_snapshots(table):
    file = one_file(table, ago=12 * DAY)
    table.commit([table.data()], remove=[file], ago=9 * DAY)


@fault
def pinned_storage(table):
    old_snapshots(table)
    table.ref("audit", next(iter(table.snapshots.values())))


@fault
def large_metadata(table):
    table.metadata["properties"]["comment"] = "x" * (8 * MIB)
    one_file(table)


@fault
def metadata_pileup(table):
    one_file(table)
    for _ in range(99):
        table.save()


@fault
def duplicate_files(table):
    table.commit([one_file(table)])


@fault
def unreadable_history(table):
    first = table.commit([table.data()])
    one_file(table)
    first.list_path.unlink()


@fault
def summary_mismatch(table):
    one_file(table, summary={"total-records": 1})


@fault
def invalid_property(table):
    table.metadata["properties"]["write.target-file-size-bytes"] = "large"
    one_file(table)


@fault
def old_partition_spec(table):
    table.set_spec([("ts", "hour")])
    table.commit([table.data(2 * MIB, hour) for hour in range(48)])
    table.set_spec([("ts", "day")])
    table.save()
