#include "format/manifest/manifest_writer.h"

#include <rapidcheck.h>

#include <bit>

#include "base/json/json.h"
#include "edit/create.h"
#include "format/avro/container.h"
#include "format/json/metadata_json.h"
#include "format/json/metadata_writer.h"
#include "format/manifest/manifest_reader.h"
#include "support/assertions.h"

namespace icekeel::inline format {
namespace {

TableMetadata table_of(int version) {
  NewTable table = edit::define_table(
      {{"db"}, "t"}, {.columns = edit::parse_columns(
                          "a struct<b: string>, `1 n` bigint, d double, m decimal(20, 2), ts timestamp"),
                      .partitioning = edit::parse_partition_terms("a.b, `1 n`, d, m, days(ts)"),
                      .format_version = version});
  table.uuid = "9c12d441-03fe-4693-9a96-a0705ddf69c1";
  table.location = "memory://t";
  return parse_table_metadata(write_first_metadata(table));
}

template <typename Plain>
Plain any() {
  return *rc::gen::arbitrary<Plain>();
}

template <typename Plain>
std::optional<Plain> or_none(Plain value) {
  return any<bool>() ? std::optional(std::move(value)) : std::nullopt;
}

std::int64_t any_count() {
  return any<std::uint32_t>();
}

ManifestEntry any_entry(int version) {
  ManifestEntry entry{
      .origin = {*rc::gen::element(EntryStatus::added, EntryStatus::existing, EntryStatus::deleted),
                 any<std::int64_t>()},
      .file = {.path = "f" + any<std::string>(),
               .format = "PARQUET",
               .record_count = any_count(),
               .size_bytes = any_count(),
               .sort_order_id = or_none(any<int>())}};
  if (version > 1) entry.origin.sequence_number = any_count();
  if (version > 1) entry.origin.file_sequence_number = or_none(any_count());
  if (version > 2) entry.file.first_row_id = or_none(any_count());
  for (const Value& value : {Value(any<std::string>()), Value(any<std::int64_t>()),
                             Value(std::bit_cast<double>(any<std::int64_t>())),
                             Value(Int128{any<std::int64_t>()}), Value(std::int64_t{any<std::int32_t>()})})
    append_to_key(entry.file.partition, or_none(value).value_or(Value()));
  FileDetails& details = entry.file.details;
  details.value_counts = or_none(ByColumn<std::int64_t>{{1, any_count()}, {2, any_count()}});
  details.nan_value_counts = or_none(ByColumn<std::int64_t>{});
  details.lower_bounds = or_none(ByColumn<std::string>{{3, any<std::string>()}});
  details.upper_bounds = or_none(ByColumn<std::string>{{3, any<std::string>()}});
  details.split_offsets = or_none(any<std::vector<std::int64_t>>());
  return entry;
}

bool is_same(const ManifestEntry& a, const ManifestEntry& b) {
  const auto parts = [](const ManifestEntry& entry) {
    const ContentFile& file = entry.file;
    const FileDetails& details = file.details;
    return std::tie(entry.origin, file.path, file.format, file.partition, file.record_count, file.size_bytes,
                    file.sort_order_id, file.first_row_id, details.value_counts, details.nan_value_counts,
                    details.null_value_counts, details.lower_bounds, details.upper_bounds,
                    details.split_offsets);
  };
  return parts(a) == parts(b);
}

TEST(ManifestWriter, WritesWhatTheReaderGivesBackWithinItsSummaries) {
  EXPECT_TRUE(rc::check([] {
    const TableMetadata table = table_of(*rc::gen::element(1, 2, 3));
    const PartitionSpec& spec = table.default_spec();
    ManifestWriter writer(table, spec, ManifestContent::data);
    std::vector<ManifestEntry> entries(*rc::gen::inRange(0, 12));
    for (ManifestEntry& entry : entries) {
      entry = any_entry(table.format_version);
      writer.add(entry.origin, entry.file);
    }
    const auto [bytes, row] = writer.finish();
    ManifestReader reader(bytes, spec, Details::read);
    for (const ManifestEntry& entry : entries) {
      const ManifestEntry* read = reader.next();
      RC_ASSERT_FALSE(read == nullptr || !is_same(*read, entry));
      for (std::size_t i = 0; const Value& value : decode_key(entry.file.partition)) {
        const FieldSummary& summary = row.partitions.at(i);
        const auto against = [&, &type = spec.fields[i++].type](const auto& bound) {
          return compare(value, decode_value(type, bound.value()).value());
        };
        const bool is_covered = is_null(value)  ? summary.contains_null
                                : is_nan(value) ? summary.contains_nan == true
                                                : std::is_gteq(against(summary.lower_bound)) &&
                                                      std::is_lteq(against(summary.upper_bound));
        RC_ASSERT(is_covered);
      }
    }
    RC_ASSERT_FALSE(reader.next() != nullptr);
    RC_ASSERT(*row.live_files() + *row.deleted_files == std::ssize(entries));
  }));
}

Json field_named(const Json& record, std::string_view name) {
  for (const Json& field : record.at("fields")) {
    if (field.at("name") == name) return field;
  }
  return nullptr;
}

TEST(ManifestWriter, UsesJavasRecordNamesEscapesAndHeaderKeys) {
  const TableMetadata table = table_of(2);
  const std::string bytes =
      ManifestWriter(table, table.default_spec(), ManifestContent::deletes).finish().bytes;
  const avro::Container file(bytes);
  for (const char* key : {"schema", "partition-spec", "iceberg.schema"})
    EXPECT_TRUE(file.metadata().contains(key)) << key;
  EXPECT_EQ(file.metadata().at("format-version"), "2");
  EXPECT_EQ(file.metadata().at("partition-spec-id"), "0");
  EXPECT_EQ(file.metadata().at("content"), "deletes");

  const Json entry = Json::parse(file.schema_json());
  const Json data_file = field_named(entry, "data_file").at("type");
  const Json partition = field_named(data_file, "partition").at("type");
  EXPECT_EQ(entry.at("name"), "manifest_entry");
  EXPECT_EQ(data_file.at("name"), "r2");
  EXPECT_EQ(partition.at("name"), "r102");
  EXPECT_EQ(field_named(data_file, "lower_bounds").at("type").at(1).at("items").at("name"), "k126_v127");
  EXPECT_EQ(field_named(partition, "a_x2Eb").at("field-id"), 1000);
  EXPECT_EQ(field_named(partition, "_1_x20n").at("field-id"), 1001);
  EXPECT_EQ(field_named(partition, "ts_day").at("type").at(1).at("logicalType"), "date");
}

TEST(ManifestWriter, RefusesEntriesThatWouldBeReadAsSomethingElse) {
  const TableMetadata table = table_of(2);
  ManifestWriter writer(table, {}, ManifestContent::data);
  EXPECT_TRUE(fails_with("cannot be moved", [&] { writer.add({EntryStatus::existing, 7}, {}); }));
  EXPECT_TRUE(fails_with("cannot mix", [&] { writer.add({}, {.content = FileContent::equality_deletes}); }));
}

}  // namespace
}  // namespace icekeel::inline format
