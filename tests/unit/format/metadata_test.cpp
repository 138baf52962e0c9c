#include "base/json/json.h"
#include "format/history.h"
#include "format/json/metadata_json.h"
#include "format/manifest/manifest_entry.h"
#include "support/assertions.h"

namespace icekeel::inline format {
namespace {

/// The least that version 1 allows, with `changes` merged in.
TableMetadata parse_v1(std::string_view changes = "{}") {
  Json metadata = Json::parse(R"({
    "format-version": 1, "location": "/t", "last-updated-ms": 30, "last-column-id": 2,
    "schema": {"type": "struct", "fields": [{"id": 1, "name": "ts", "required": false, "type": "timestamp"}]},
    "partition-spec": [{"name": "d", "transform": "day", "source-id": 1}, {"name": "gone", "transform": "identity", "source-id": 2}],
    "current-snapshot-id": 2,
    "snapshots": [{"snapshot-id": 1, "timestamp-ms": 10, "manifests": ["/t/m.avro"]},
                  {"snapshot-id": 2, "parent-snapshot-id": 1, "timestamp-ms": 20, "manifest-list": "/t/l.avro", "summary": {"x": 1}}],
    "snapshot-log": [{"snapshot-id": 1, "timestamp-ms": 10}, {"snapshot-id": 2, "timestamp-ms": 20}]})");
  metadata.merge_patch(Json::parse(changes));
  return parse_table_metadata(metadata.dump());
}

std::string nested_lists(int depth) {
  std::string type;
  for (int level = 0; level < depth; ++level)
    type += fmt::format(R"({{"type":"list","element-id":{},"element-required":true,"element":)", level + 10);
  return type + R"("int")" + std::string(depth, '}');
}

TEST(Metadata, FillsTheGapsOfVersion1) {
  const TableMetadata metadata = parse_v1();
  EXPECT_EQ(metadata.uuid, std::nullopt);
  EXPECT_EQ(metadata.default_spec().fields[1].id, 1001);
  EXPECT_EQ(metadata.last_partition_id, 1001);
  EXPECT_EQ(metadata.refs.at("main").snapshot_id, 2);
  EXPECT_EQ(metadata.snapshots[0].inline_manifests, std::vector<std::string>{"/t/m.avro"});
  EXPECT_EQ(metadata.snapshots[1].operation, Operation::overwrite);
  EXPECT_EQ(metadata.snapshots[1].summary_count("x"), 1);
}

TEST(Metadata, TakesMinusOneOrNothingAsNoSnapshot) {
  for (const char* change : {R"({"current-snapshot-id": -1})", R"({"current-snapshot-id": null})"}) {
    const TableMetadata metadata = parse_v1(change);
    EXPECT_EQ(metadata.current_snapshot(), nullptr);
    EXPECT_TRUE(metadata.refs.empty());
  }
}

TEST(Metadata, LoadsASpecWhoseColumnIsGone) {
  const TableMetadata metadata = parse_v1();
  EXPECT_EQ(metadata.default_spec().fields[0].type.kind, TypeKind::date);
  EXPECT_TRUE(metadata.default_spec().fields[1].source_dropped);
  EXPECT_EQ(describe(metadata.default_spec()), "day(ts), gone");
}

TEST(Metadata, RefusesWhatContradictsItself) {
  EXPECT_TRUE(fails_with("format-version 4 is not supported", [] { parse_v1(R"({"format-version": 4})"); }));
  EXPECT_TRUE(fails_with("'table-uuid' is missing", [] { parse_v1(R"({"format-version": 2})"); }));
  EXPECT_TRUE(fails_with("9, is not among the snapshots", [] { parse_v1(R"({"current-snapshot-id": 9})"); }));
  EXPECT_TRUE(fails_with("main branch is at 1",
                         [] { parse_v1(R"({"refs": {"main": {"snapshot-id": 1, "type": "branch"}}})"); }));
  EXPECT_TRUE(fails_with("snapshots[0]: 'timestamp-ms' must be",
                         [] { parse_v1(R"({"snapshots": [{"snapshot-id": 2, "timestamp-ms": "x"}]})"); }));
}

TEST(Metadata, TakesTypesNested100DeepAndNoDeeper) {
  const auto with_depth = [](int depth) {
    return parse_v1(
        fmt::format(R"({{"schema": {{"fields": [{{"id": 1, "name": "x", "required": true, "type": {}}}]}}}})",
                    nested_lists(depth)));
  };
  EXPECT_EQ(all_columns(with_depth(100).current_schema()).size(), 101);
  EXPECT_TRUE(fails_with("nested over 100 deep", [&] { with_depth(101); }));
  EXPECT_TRUE(fails_with("nested too deep", [] { parse_table_metadata(nested_lists(10'000)); }));
}

TEST(Refs, ResolveByNameThenIdThenInstant) {
  const TableMetadata metadata = parse_v1(
      R"({"refs": {"2": {"snapshot-id": 1, "type": "tag"}, "audit": {"snapshot-id": 1, "type": "tag"}}})");
  EXPECT_EQ(resolve_ref(metadata, "")->id, 2);
  EXPECT_EQ(resolve_ref(metadata, "2")->id, 1);
  EXPECT_EQ(resolve_ref(metadata, "1")->id, 1);
  EXPECT_EQ(resolve_ref(metadata, "1970-01-01T00:00:00.019Z")->id, 1);
  EXPECT_EQ(resolve_ref(metadata, "1970-01-01T00:00:00.020Z")->id, 2);
  EXPECT_TRUE(fails_with("no snapshot was current", [&] { resolve_ref(metadata, "1970-01-01"); }));
  EXPECT_TRUE(fails_with("Did you mean 'audit'?", [&] { resolve_ref(metadata, "audti"); }));
}

TEST(Ancestors, StopAtACycle) {
  const TableMetadata metadata = parse_v1(
      R"({"snapshots": [{"snapshot-id": 2, "parent-snapshot-id": 2, "timestamp-ms": 1, "manifest-list": "l"}]})");
  EXPECT_EQ(ancestors(metadata, metadata.current_snapshot()).size(), 1);
}

TEST(Inheritance, GivesSequenceNumbersToAddedEntriesAndThoseOfVersion1) {
  const ManifestFile v2{.sequence_number = 7, .added_snapshot_id = 70};
  EXPECT_EQ(inherit({EntryStatus::added}, v2), (EntryOrigin{EntryStatus::added, 70, 7, 7}));
  EXPECT_EQ(inherit({EntryStatus::added, 60, 3}, v2), (EntryOrigin{EntryStatus::added, 60, 3, 7}));
  EXPECT_EQ(inherit({EntryStatus::existing, 60, 3}, v2),
            (EntryOrigin{EntryStatus::existing, 60, 3, std::nullopt}));
  EXPECT_EQ(inherit({EntryStatus::existing, 60}, ManifestFile{}),
            (EntryOrigin{EntryStatus::existing, 60, 0, 0}));
}

TEST(Inheritance, SpendsRowIdsOnlyOnLiveDataFilesWithoutOne) {
  RowIdInheritance row_ids(ManifestFile{.first_row_id = 1000});
  const auto first_row_id = [&](EntryStatus status, std::optional<std::int64_t> own) {
    ManifestEntry entry{{status}, {.record_count = 50, .first_row_id = own}};
    row_ids.apply(entry);
    return entry.file.first_row_id;
  };
  EXPECT_EQ(first_row_id(EntryStatus::existing, 800), 800);
  EXPECT_EQ(first_row_id(EntryStatus::added, std::nullopt), 1000);
  EXPECT_EQ(first_row_id(EntryStatus::deleted, std::nullopt), std::nullopt);
  EXPECT_EQ(first_row_id(EntryStatus::existing, std::nullopt), 1050);
}

}  // namespace
}  // namespace icekeel::inline format
