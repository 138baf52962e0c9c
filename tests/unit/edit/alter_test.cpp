#include "edit/alter/alter.h"

#include "base/text.h"
#include "edit/refs.h"
#include "support/scratch_table.h"

namespace icekeel::edit {
namespace {

/// Each is a syntax's name, a space and its value.
std::vector<Alteration> parsed(const std::vector<std::string>& changes) {
  std::vector<Alteration> alterations;
  for (const std::string& change : changes) {
    const std::string name = change.substr(0, change.find(' '));
    const auto syntax = std::ranges::find(alteration_syntaxes(), name, &AlterationSyntax::name);
    alterations.append_range(syntax->parse(trim(std::string_view(change).substr(name.size()))));
  }
  return alterations;
}

class Altered : public ScratchTable {
 public:
  explicit Altered(std::string_view columns, std::string_view partitioning = "", int version = 2)
      : ScratchTable({.columns = parse_columns(columns),
                      .partitioning = partitioning.empty() ? std::vector<PartitionTerm>()
                                                           : parse_partition_terms(partitioning),
                      .format_version = version}) {}

  TableMetadata alter(const std::vector<std::string>& changes) const {
    return alter_table(now(), parsed(changes), {}).table.metadata;
  }
  testing::AssertionResult refuses(const std::vector<std::string>& changes, std::string_view why) const {
    return fails_with(why, [&] { alter(changes); });
  }
};

std::string columns_of(const TableMetadata& table) {
  std::vector<std::string> columns;
  for (const Column& column : all_columns(table.current_schema()))
    columns.push_back(fmt::format("{}:{}", column.field->id, column.name()));
  return join(columns, " ");
}

std::string spec_of(const TableMetadata& table) {
  std::string text = std::to_string(table.default_spec_id);
  for (const PartitionField& field : table.default_spec().fields)
    text += fmt::format(" {}:{}={}", field.id, field.name, to_string(field.transform));
  return text;
}

TEST(Alter, NeverGivesAColumnAnIdThatWasUsed) {
  const Altered table("a int, b int");
  table.alter({"drop-column b"});
  Json behind = table.json();
  behind["last-column-id"] = 1;
  table.overwrite(behind);
  const TableMetadata after = table.alter({"add-column b struct<x: int, y: array<int>>"});
  EXPECT_EQ(columns_of(after), "1:a 3:b 4:b.x 5:b.y 6:b.y.element");
  EXPECT_EQ(after.last_column_id, 6);
}

TEST(Alter, AppliesChangesInOrderAtAnyDepth) {
  const Altered table("a int, s array<struct<x: int, y: int>>, m map<string, struct<k: int>>");
  const TableMetadata after =
      table.alter({"rename-column a to t, s.x to w", "add-column a long first, s.z int after w, m.n int",
                   "move-column s.element.y first, t last", "drop-column m.k"});
  EXPECT_EQ(columns_of(after),
            "10:a 2:s 4:s.element 6:s.element.y 5:s.element.w 11:s.element.z 3:m 7:m.key 8:m.value "
            "12:m.value.n 1:t");
  EXPECT_EQ(after.schemas.size(), 2U);
}

TEST(Alter, GoesBackToAnEqualSchemaOrOrderAndCommitsNothingForNoChange) {
  const Altered table("a int, b int");
  table.alter({"rename-column a to c", "sort-by b"});
  table.alter({"sort-by b desc"});
  const TableMetadata back = table.alter({"rename-column c to a", "sort-by b"});
  EXPECT_EQ(back.current_schema_id, 0);
  EXPECT_EQ(back.default_sort_order_id, 1);
  EXPECT_EQ(alter_table(table.now(), parsed({"move-column a first", "widen-column a int"}), {}).attempts, 0);
  EXPECT_EQ(table.alter({"unsorted"}).default_sort_order_id, 0);
}

TEST(Alter, GivesAReaddedPartitionFieldItsOldIdAndSpec) {
  const Altered table("id long, ts timestamp", "days(ts)");
  EXPECT_EQ(spec_of(table.alter({"drop-partition-field ts_day", "add-partition-field bucket(8, id)"})),
            "1 1001:id_bucket_8=bucket[8]");
  EXPECT_EQ(spec_of(table.alter({"add-partition-field day(ts)"})),
            "2 1001:id_bucket_8=bucket[8] 1000:ts_day=day");
  EXPECT_EQ(spec_of(table.alter({"drop-partition-field bucket(8, id)"})), "0 1000:ts_day=day");
  EXPECT_TRUE(table.refuses({"add-partition-field bucket(4, id) as id_bucket_8"}, "belongs to"));
}

TEST(Alter, VoidsADroppedPartitionFieldInVersion1) {
  const Altered table("id long, ts timestamp", "days(ts), id", 1);
  EXPECT_EQ(spec_of(table.alter({"drop-partition-field id", "add-partition-field id"})),
            "0 1000:ts_day=day 1001:id=identity");
  EXPECT_EQ(spec_of(table.alter({"drop-partition-field days(ts)"})), "1 1000:ts_day=void 1001:id=identity");
  EXPECT_TRUE(table.refuses({"drop-column ts"}, "stays for good"));
  EXPECT_EQ(spec_of(table.alter({"add-partition-field days(ts)"})),
            "2 1000:ts_day_1000=void 1001:id=identity 1002:ts_day=day");
  EXPECT_EQ(table.json().at("partition-spec").size(), 3U);
}

TEST(Alter, RefusesWhatWouldBreakTheTable) {
  const Altered table(
      "id int not null, ts timestamp, n long, d decimal(9, 2), day date, "
      "m map<int, int>, s struct<x: int>",
      "days(ts)");
  table.alter({"sort-by n", "identifier id"});
  const std::vector<std::pair<std::string, std::string>> refusals = {
      {"drop-column ts", "partition field 'ts_day' needs it"},
      {"drop-column n", "sorted by it"},
      {"drop-column id", "identifies the table's rows"},
      {"make-optional id", "cannot identify"},
      {"drop-column s.x", "would have no fields"},
      {"drop-column m.value", "part of a list or a map"},
      {"widen-column m.key long", "map's key"},
      {"widen-column n int", "only widens"},
      {"widen-column id double", "only widens"},
      {"widen-column d decimal(12, 3)", "only widens"},
      {"widen-column day timestamp_ntz", "only widens"},
      {"add-column r int not null", "cannot be NOT NULL"},
      {"add-column r int default 1", "needs format version 3"},
      {"add-column r variant", "needs format version 3"},
      {"add-column ID int", "already a column 'id'"},
      {"add-column ts_day date", "could no longer load"},
      {"add-column n.x int", "is not a struct"},
      {"rename-column s.x to m.x", "another struct"},
      {"move-column n after x", "not another column"},
      {"add-partition-field hours(day)", "not defined"},
      {"property format-version=3", "not a property"},
      {"property schema.name-mapping.default={", "not JSON"}};
  for (const auto& [change, why] : refusals) EXPECT_TRUE(table.refuses({change}, why)) << change;
  EXPECT_EQ(table.metadata_files_ending(".metadata.json"), 2);
}

TEST(Alter, KeepsTheInitialDefaultAndWidensBoth) {
  const Altered table("p date", "p", 3);
  table.alter({"add-column d date not null default '2026-01-31'"});
  const TableMetadata after =
      table.alter({"column-default d = '2026-02-01'", "widen-column d timestamp_ntz"});
  EXPECT_EQ(after.current_schema().fields[1].initial_default, R"("2026-01-31T00:00:00")");
  EXPECT_EQ(after.current_schema().fields[1].write_default, R"("2026-02-01T00:00:00")");
  table.alter({"drop-partition-field p"});
  EXPECT_TRUE(table.refuses({"widen-column p timestamp_ntz"}, "wrong partitions"));
}

TEST(Alter, AddsNamesToTheMappingAndNeverTakesOneAway) {
  const Altered table("a int, b int, s struct<x: int>");
  table.alter(
      {R"(property schema.name-mapping.default=[{"field-id":1,"names":["a"]},{"field-id":2,"names":["b"]},)"
       R"({"field-id":3,"names":["s"],"fields":[{"field-id":4,"names":["x"]}]}])"});
  const TableMetadata after =
      table.alter({"rename-column a to c, s.x to y", "drop-column b", "add-column b int, l array<int>"});
  EXPECT_EQ(after.properties.at("schema.name-mapping.default"),
            R"([{"field-id":1,"names":["a","c"]},{"field-id":2,"names":["b"]},)"
            R"({"field-id":3,"names":["s"],"fields":[{"field-id":4,"names":["x","y"]}]},)"
            R"({"field-id":6,"names":["l"],"fields":[{"field-id":7,"names":["element"]}]}])");
}

TEST(Alter, CarriesTheSettingsOfAColumnAlong) {
  const Altered table("a int, ab int, s array<struct<x: int>>");
  table.alter({"property write.metadata.metrics.column.a=full",
               "property write.metadata.metrics.column.ab=none",
               "property write.parquet.bloom-filter-enabled.column.s.x=true",
               "unset-property write.parquet.compression-codec"});
  const Properties expected = {{"write.metadata.metrics.column.ab", "none"},
                               {"write.parquet.bloom-filter-enabled.column.t.y", "true"}};
  EXPECT_EQ(table.alter({"drop-column a", "rename-column s to t, t.x to y"}).properties, expected);
}

TEST(Alter, LandsAfterAnAppendButNotAfterAnotherSchemaChange) {
  const Altered table("a int, b int");
  table.append({made_up_file("f")});
  EXPECT_EQ(alter_table(table.first, parsed({"rename-column a to c, b to a"}), {}).outcome,
            table::CommitOutcome::committed);
  EXPECT_EQ(alter_table(table.first, parsed({"drop-column a"}), {}).outcome, table::CommitOutcome::rejected);
  EXPECT_EQ(alter_table(table.first, parsed({"property k=v"}), {}).outcome, table::CommitOutcome::committed);
  EXPECT_EQ(columns_of(table.now().metadata), "1:c 2:a");
  EXPECT_EQ(table.live().size(), 1U);
}

TEST(Refs, ABranchWithAConcurrentCommitIsNotDropped) {
  const ScratchTable table;
  const table::Table base = table.append({made_up_file("a")}).table;
  const table::Table branched =
      change_ref(base, plan_ref_change(base.metadata, {.name = "b", .is_branch = true}), {}).table;
  const RefChange drop = plan_ref_change(branched.metadata, {.action = RefAction::drop, .name = "b"});
  ScratchTable::commit(branched, {.branch = "b", .added = {made_up_file("staged")}});
  EXPECT_EQ(change_ref(branched, drop, {}).outcome, table::CommitOutcome::rejected);
  EXPECT_TRUE(table.now().metadata.refs.contains("b"));
  EXPECT_EQ(table.live().size(), 1U);
}

}  // namespace
}  // namespace icekeel::edit
