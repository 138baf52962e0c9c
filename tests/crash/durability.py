"""Replays a log of calls against a disk that keeps only what was synced, as after a power cut."""

from crash.lake import files_of, open_table


class Disk:
    def __init__(self):
        self.unsynced_bytes = set()
        self.unsynced_names = set()

    def apply(self, call):
        match call.name:
            case "create" | "mkdir" | "remove":
                self.unsynced_names.add(call.path)
            case "write":
                self.unsynced_bytes.add(call.path)
            case "rename":
                self.unsynced_names.add(call.new_path)
                if call.path in self.unsynced_bytes:
                    self.unsynced_bytes.add(call.new_path)
            case "sync":
                self.unsynced_bytes.discard(call.path)
                self.unsynced_names -= {path for path in self.unsynced_names if path.parent == call.path}

    def would_lose(self, file):
        return file in self.unsynced_bytes or not self.unsynced_names.isdisjoint([file, *file.parents])


def _named_by(metadata_file, final_snapshots):
    """A later step may have expired a snapshot, whose files can then no longer be read."""
    table = open_table(metadata_file)
    return files_of(table, [s for s in table.snapshots() if s.snapshot_id in final_snapshots])


def assert_durable(lake, calls, files_before):
    """Each commit names only what is synced, and is itself synced before a file leaves or the run ends.

    Returns the number of commits.
    """
    final_snapshots = {s.snapshot_id for table in lake.tables().values() for s in table.snapshots()}
    journal = lake.warehouse / "catalog.db-journal"
    disk = Disk()
    version = None  # The metadata file that was written last.
    commits = []  # The names whose change is each commit: a new version, or SQLite's journal, removed.
    for call in calls:
        is_version = call.name == "rename" and call.new_path.name.endswith(".metadata.json")
        if (
            call.name in ("rename", "remove")
            and call.path in files_before
            and "version-hint" not in call.path.name
        ):
            assert not any(map(disk.would_lose, commits)), f"{call.path} left before the commit was synced"
        elif is_version:
            version = call.new_path
            assert call.path not in disk.unsynced_bytes, f"{version} was named before it was synced"
        is_by_path = is_version and call.new_path == version and lake.variant.catalog == "path"
        if is_by_path or (call.name == "remove" and call.path == journal):
            needed = _named_by(version, final_snapshots) if version else set()
            needed |= {version.parent if is_by_path else version} if version else set()
            lost = sorted(filter(disk.would_lose, needed))
            assert not lost, f"a commit names what is not synced: {lost}"
            commits.append(version if is_by_path else journal)
        disk.apply(call)
    assert not any(map(disk.would_lose, commits)), "the run ended before its commit was synced"
    return len(commits)
