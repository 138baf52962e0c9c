"""Writes a path-based Iceberg table's metadata by hand. Its data files are made up, so any size is free.

    table = Forge(folder, spec=[("region", "identity")])
    files = [table.data(MIB, "eu") for _ in range(10)]
    table.commit(files, ago=2 * DAY)
    table.commit([table.data(10 * MIB, "eu")], remove=files, operation="replace")

To imitate other writers or damage, set `alter_manifest`, `alter_list` (both take an AvroFile) or
`alter_metadata` (takes the JSON). Each changes a copy in place, just before it is written.
"""

import copy
import itertools
import json
import struct
import time
from dataclasses import dataclass
from pathlib import Path

from support.avro_file import AvroFile
from support.manifest_schemas import avro_name, manifest_list_schema, manifest_schema, partition_field

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
SECOND, MINUTE, HOUR, DAY = 1000, 60_000, 3_600_000, 86_400_000
NOW = int(time.time()) * SECOND

EXISTING, ADDED, DELETED = range(3)
DATA, POSITION_DELETES, EQUALITY_DELETES = range(3)
COLUMNS = {"id": "long", "region": "string", "ts": "timestamptz"}


def long_bytes(number):
    return struct.pack("<q", number)


def by_column(values):
    """Statistics in Avro's form, from a dict by column id."""
    return [{"key": column, "value": value} for column, value in values.items()]


@dataclass
class Manifest:
    path: Path
    #: Its row in a manifest list.
    listed: dict
    #: With nothing left to inherit.
    entries: list

    def live(self):
        return [entry for entry in self.entries if entry["status"] != DELETED]


@dataclass
class Snapshot:
    id: int
    timestamp_ms: int
    list_path: Path
    manifests: list

    def files(self):
        return [entry["data_file"] for manifest in self.manifests for entry in manifest.live()]


class Forge:
    """`version`, `codec` and the hooks may be changed between commits; `metadata` before any `save`."""

    def __init__(
        self, folder, version=2, columns=COLUMNS, spec=(), properties=None, codec="deflate", location=None
    ):
        self.folder = Path(folder)
        self.location = location or str(self.folder)
        self.version = version
        self.codec = codec
        self.alter_manifest = self.alter_list = self.alter_metadata = None
        self.snapshots = {}
        self.metadata_path = None
        self._numbers = itertools.count(1)
        self._saves = itertools.count(1)
        self.metadata = {
            "table-uuid": "9c12d441-03fe-4693-9a96-a0705ddf69c1",
            "location": self.location,
            "last-sequence-number": 0,
            "last-updated-ms": NOW - 1000 * DAY,
            "last-column-id": 0,
            "last-partition-id": 999,
            "next-row-id": 0,
            "schemas": [],
            "partition-specs": [],
            "sort-orders": [{"order-id": 0, "fields": []}],
            "default-sort-order-id": 0,
            "properties": dict(properties or {}),
            "refs": {},
            "snapshots": [],
            "snapshot-log": [],
            "metadata-log": [],
        }
        self._columns = {}
        self.set_schema(columns)
        self.set_spec(spec)
        (self.folder / "metadata").mkdir(parents=True)
        self.save()

    def __str__(self):
        return str(self.folder)

    def set_schema(self, columns):
        """Types by name. A name that the table has had keeps its id."""
        for name, kind in columns.items():
            column_id = self._columns.get(name, {"id": len(self._columns) + 1})["id"]
            self._columns[name] = {"id": column_id, "name": name, "required": False, "type": kind}
        schemas = self.metadata["schemas"]
        self.metadata.update({"current-schema-id": len(schemas), "last-column-id": len(self._columns)})
        fields = [self._columns[name] for name in columns]
        schemas.append({"type": "struct", "schema-id": len(schemas), "fields": fields})

    def set_spec(self, spec):
        """Pairs of column and transform. Files made from now on belong to it."""
        fields = []
        for column, transform in spec:
            self.metadata["last-partition-id"] += 1
            fields.append(
                {
                    "name": column if transform == "identity" else f"{column}_{transform.split('[')[0]}",
                    "transform": transform,
                    "source-id": self._columns[column]["id"],
                    "field-id": self.metadata["last-partition-id"],
                }
            )
        specs = self.metadata["partition-specs"]
        self.metadata["default-spec-id"] = len(specs)
        specs.append({"spec-id": len(specs), "fields": fields})

    def data(self, size=512 * MIB, *partition, records=1000, **fields):
        """A data file, not yet committed. `fields` replace those of the spec's `data_file`."""
        spec = self.metadata["partition-specs"][-1]
        names = [avro_name(partition_field["name"]) for partition_field in spec["fields"]]
        return {
            "content": DATA,
            "spec_id": spec["spec-id"],
            "file_path": f"{self.location}/data/{next(self._numbers):05}.parquet",
            "file_format": "PARQUET",
            "partition": dict(zip(names, partition, strict=True)),
            "record_count": records,
            "file_size_in_bytes": size,
            "block_size_in_bytes": 64 * MIB,
            "lower_bounds": by_column({1: long_bytes(0)}),
            "upper_bounds": by_column({1: long_bytes(records)}),
        } | fields

    def position_deletes(self, target, records=1, size=KIB, named=True, **fields):
        """Deletes in the partition of the data file `target`, which the manifest names only if `named`."""
        return target | {
            "content": POSITION_DELETES,
            "file_path": f"{self.location}/data/{next(self._numbers):05}-deletes.parquet",
            "record_count": records,
            "file_size_in_bytes": size,
            "lower_bounds": None,
            "upper_bounds": None,
            "referenced_data_file": target["file_path"] if named else None,
            **fields,
        }

    def vector(self, target, records=1, puffin=None, offset=4, length=40, size=KIB):
        return self.position_deletes(target, records, size) | {
            "file_path": f"{self.location}/data/{puffin or next(self._numbers)}.puffin",
            "file_format": "PUFFIN",
            "content_offset": offset,
            "content_size_in_bytes": length,
        }

    def equality_deletes(self, *partition, records=1, size=KIB, **fields):
        kind = {"content": EQUALITY_DELETES, "equality_ids": [1], "lower_bounds": None, "upper_bounds": None}
        return self.data(size, *partition, records=records, **(kind | fields))

    def commit(
        self, add=(), remove=(), *, ago=None, operation=None, summary=None, branch="main", merge=False
    ):
        """Commits `ago` milliseconds before NOW, or by default a moment after the previous commit.

        A branch starts from main, and `branch=None` only stages the snapshot. `merge` rewrites every
        manifest. A None in `summary` leaves that key out.
        """
        metadata = self.metadata
        head = metadata["refs"].get(branch) or metadata["refs"].get("main")
        parent = self.snapshots[head["snapshot-id"]] if head else None
        timestamp = max(metadata["last-updated-ms"] + 1, NOW - MINUTE) if ago is None else NOW - ago
        snapshot_id = 7_000_000_000_000_000_001 + len(self.snapshots)
        metadata["last-sequence-number"] += self.version > 1
        first_row_id = metadata["next-row-id"]

        manifests = self._write_manifests(snapshot_id, parent.manifests if parent else [], add, remove, merge)
        if self.version > 2:
            manifests = [self._with_row_ids(manifest) for manifest in manifests]
        path = self.folder / "metadata" / f"snap-{snapshot_id}.avro"
        listed = [manifest.listed for manifest in manifests]
        self._write(path, AvroFile(manifest_list_schema(self.version), listed), self.alter_list)
        snapshot = self.snapshots[snapshot_id] = Snapshot(snapshot_id, timestamp, path, manifests)

        summary = _summary(snapshot, add, remove, operation) | (summary or {})
        described = {
            "snapshot-id": snapshot_id,
            "parent-snapshot-id": parent.id if parent else None,
            "sequence-number": metadata["last-sequence-number"] if self.version > 1 else None,
            "timestamp-ms": timestamp,
            "manifest-list": self._recorded(path),
            "schema-id": metadata["current-schema-id"],
            "first-row-id": first_row_id if self.version > 2 else None,
            "added-rows": metadata["next-row-id"] - first_row_id if self.version > 2 else None,
            "summary": {key: str(value) for key, value in _without_nones(summary).items()},
        }
        metadata["snapshots"].append(_without_nones(described))
        if branch:
            self._move(branch, snapshot, timestamp)
        self.save(timestamp)
        return snapshot

    def ref(self, name, snapshot, kind="tag", **retention):
        """Sets a tag or branch. `retention` is as in the spec, with underscores: max_ref_age_ms."""
        limits = {key.replace("_", "-"): value for key, value in retention.items()}
        self.metadata["refs"][name] = {"snapshot-id": snapshot.id, "type": kind, **limits}
        self.save()

    def rollback(self, snapshot):
        timestamp = self.metadata["last-updated-ms"] + 1
        self._move("main", snapshot, timestamp)
        self.save(timestamp)

    def save(self, timestamp=None):
        """Writes the next vN.metadata.json and the version hint."""
        metadata = self.metadata
        if self.metadata_path:
            previous = self._recorded(self.metadata_path)
            logged = {"timestamp-ms": metadata["last-updated-ms"], "metadata-file": previous}
            metadata["metadata-log"].append(logged)
        metadata["last-updated-ms"] = timestamp or metadata["last-updated-ms"]
        written = json.loads(json.dumps({"format-version": self.version} | metadata))
        if self.version < 3:
            del written["next-row-id"]
        if self.version < 2:
            del written["last-sequence-number"]
            written["schema"] = written["schemas"][-1]
            written["partition-spec"] = written["partition-specs"][-1]["fields"]
        if self.alter_metadata:
            self.alter_metadata(written)
        number = next(self._saves)
        self.metadata_path = self.folder / "metadata" / f"v{number}.metadata.json"
        self.metadata_path.write_text(json.dumps(written))
        (self.folder / "metadata" / "version-hint.text").write_text(str(number))

    def _move(self, branch, snapshot, timestamp):
        self.metadata["refs"].setdefault(branch, {"type": "branch"})["snapshot-id"] = snapshot.id
        if branch == "main":
            self.metadata["current-snapshot-id"] = snapshot.id
            self.metadata["snapshot-log"].append({"timestamp-ms": timestamp, "snapshot-id": snapshot.id})

    def _recorded(self, path):
        return f"{self.location}/metadata/{path.name}"

    def _write(self, path, avro, alter):
        if alter:
            avro = copy.deepcopy(avro)
            alter(avro)
        path.write_bytes(avro.encode(self.codec))

    def _write_manifests(self, snapshot_id, manifests, add, remove, merge):
        sequence = self.metadata["last-sequence-number"]
        origin = {"snapshot_id": snapshot_id, "sequence_number": sequence, "file_sequence_number": sequence}
        entries = [{"status": ADDED, **origin, "data_file": file} for file in add]
        removed = {_identity(file) for file in remove}
        kept = []
        for manifest in manifests:
            if merge or (removed and any(_identity(e["data_file"]) in removed for e in manifest.live())):
                for entry in manifest.live():
                    gone = _identity(entry["data_file"]) in removed
                    change = {"status": DELETED, "snapshot_id": snapshot_id} if gone else {"status": EXISTING}
                    entries.append(entry | change)
            elif manifest.live():
                kept.append(manifest)
        groups = {}
        for entry in entries:
            file = entry["data_file"]
            groups.setdefault((file["spec_id"], min(file["content"], 1)), []).append(entry)
        return [self._write_manifest(snapshot_id, *kind, group) for kind, group in groups.items()] + kept

    def _write_manifest(self, snapshot_id, spec_id, content, entries):
        fields = self.metadata["partition-specs"][spec_id]["fields"]
        types = {column["id"]: column["type"] for column in self._columns.values()}
        schema = manifest_schema(self.version, [partition_field(f, types[f["source-id"]]) for f in fields])
        header = {
            "schema": json.dumps(self.metadata["schemas"][-1]),
            "partition-spec": json.dumps(fields),
            "partition-spec-id": str(spec_id),
            "format-version": str(self.version),
            "content": ["data", "deletes"][content],
        }
        inherited = {"sequence_number": None, "file_sequence_number": None}
        records = [entry | inherited if entry["status"] == ADDED else entry for entry in entries]
        path = self.folder / "metadata" / f"manifest-{next(self._numbers):05}.avro"
        self._write(path, AvroFile(schema, records, header), self.alter_manifest)

        manifest = Manifest(path, {}, entries)
        sequence = self.metadata["last-sequence-number"]
        manifest.listed = {
            "manifest_path": self._recorded(path),
            "manifest_length": path.stat().st_size,
            "partition_spec_id": spec_id,
            "content": content,
            "added_snapshot_id": snapshot_id,
            "sequence_number": sequence,
            "min_sequence_number": min((e["sequence_number"] for e in manifest.live()), default=sequence),
        }
        for status, name in enumerate(["existing", "added", "deleted"]):
            rows = [entry["data_file"]["record_count"] for entry in entries if entry["status"] == status]
            manifest.listed |= {f"{name}_files_count": len(rows), f"{name}_rows_count": sum(rows)}
        return manifest

    def _with_row_ids(self, manifest):
        if manifest.listed["content"] != DATA or "first_row_id" in manifest.listed:
            return manifest
        listed = manifest.listed | {"first_row_id": self.metadata["next-row-id"]}
        entries = []
        for entry in manifest.entries:
            file = entry["data_file"]
            if entry["status"] != DELETED and file.get("first_row_id") is None:
                file = file | {"first_row_id": self.metadata["next-row-id"]}
                self.metadata["next-row-id"] += file["record_count"]
            entries.append(entry | {"data_file": file})
        return Manifest(manifest.path, listed, entries)


def _identity(file):
    return file["file_path"], file.get("content_offset")


def _without_nones(mapping):
    return {key: value for key, value in mapping.items() if value is not None}


def _summary(snapshot, add, remove, operation):
    def data(files):
        return [file for file in files if file["content"] == DATA]

    live = snapshot.files()
    only_appends = not remove and len(data(add)) == len(add)
    return {
        "operation": operation or ("append" if only_appends else "overwrite" if data(add) else "delete"),
        "added-data-files": len(data(add)) or None,
        "deleted-data-files": len(data(remove)) or None,
        "total-data-files": len(data(live)),
        "total-delete-files": len(live) - len(data(live)),
        "total-records": sum(file["record_count"] for file in data(live)),
    }
