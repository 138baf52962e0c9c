#include "maintain/compact/task_results.h"

#include "base/json/stored.h"
#include "base/text.h"
#include "base/units.h"
#include "format/manifest/manifest_reader.h"
#include "format/manifest/manifest_writer.h"
#include "rows/write/data_writer.h"

namespace icekeel::maintain {
namespace {

/// Well under one day, the lowest age at which a policy may let `orphans` remove the outputs.
constexpr std::int64_t oldest_output_ms = 12 * hour_ms;

std::string bytes_at(const Json& json, const char* key) {
  auto bytes = parse_hex(text_at(json, key));
  if (!bytes) fail_invalid("'{}' must be hex digits", key);
  return *std::move(bytes);
}

std::vector<table::PlacedFile> take_outputs(const Json& json, const table::Table& table,
                                            std::int64_t now_ms) {
  const TableMetadata& metadata = table.metadata;
  const std::string manifest = bytes_at(json, "outputs");
  const auto spec_id = optional_number_at(json, "spec_id").value_or(metadata.default_spec_id);
  const PartitionSpec& spec =
      rows::spec_to_write(metadata, std::in_range<int>(spec_id) ? static_cast<int>(spec_id) : -1);
  std::vector<table::PlacedFile> outputs;
  ManifestReader reader(manifest, spec, Details::read);
  while (const ManifestEntry* entry = reader.next()) {
    in_file("new file", entry->file.path, [&] {
      const auto found = table.store->stat(entry->file.path);
      if (!found || found->size_bytes != entry->file.size_bytes)
        fail_invalid("it is missing, or has changed");
      if (now_ms - found->modified_ms > oldest_output_ms) fail_invalid("it is over 12 hours old");
    });
    table::PlacedFile& output = outputs.emplace_back(entry->file, spec.id);
    if (metadata.format_version > 1) output.sequence_number = table.head()->sequence_number;
  }
  return outputs;
}

void check_rows_add_up(const VerifiedGroup& group) {
  std::int64_t written = 0;
  for (const table::PlacedFile& output : group.outputs) written += output.file.record_count;
  std::int64_t live = 0;
  bool is_counted = true;
  for (std::size_t i = 0; i < group.inputs.size(); ++i) {
    const std::int64_t stored = group.inputs[i].data.file.record_count;
    is_counted = is_counted && stored >= 0;
    live += stored > 0 ? stored - group.dead[i].count_between(0, stored) : 0;
  }
  if (group.inputs.empty() || (is_counted && live != written) ||
      (group.order && group.order->rows() != written))
    fail_invalid("its new files hold {} rows, and the old ones {}", written, live);
}

}  // namespace

Json group_to_json(const VerifiedGroup& group, const table::Table& table) {
  Json inputs = Json::array();
  for (std::size_t i = 0; i < group.inputs.size(); ++i)
    inputs.push_back(
        {{"path", to_hex(group.inputs[i].data.file.path)}, {"dead", to_hex(group.dead[i].serialize())}});
  // A manifest carries every statistic exactly as a commit will.
  const int spec_id = group.outputs.empty() ? table.metadata.default_spec_id : group.outputs.front().spec_id;
  ManifestWriter outputs(table.metadata, rows::spec_to_write(table.metadata, spec_id), ManifestContent::data);
  for (const table::PlacedFile& output : group.outputs)
    outputs.add({.snapshot_id = table.head()->id}, output.file);
  Json order = group.order ? Json::array() : Json();
  for (const auto& [input, first, end] : group.order ? group.order->runs() : std::vector<RowOrder::Run>())
    order.push_back({{"input", input}, {"first", first}, {"end", end}});
  return {{"inputs", std::move(inputs)},
          {"outputs", to_hex(outputs.finish().bytes)},
          {"order", std::move(order)},
          {"decoded_rows", group.decoded.rows},
          {"digest", to_hex(group.decoded)},
          {"copied_bytes", group.copied_bytes},
          {"spec_id", spec_id}};
}

VerifiedGroup group_from_json(const Json& json, const table::Table& table, const HeadFiles& head,
                              std::int64_t now_ms) {
  VerifiedGroup group{.outputs = take_outputs(json, table, now_ms),
                      .files = std::make_unique<table::NewFiles>(table),
                      .decoded = {.rows = number_at(json, "decoded_rows")},
                      .copied_bytes = number_at(json, "copied_bytes")};
  for (const char byte : bytes_at(json, "digest"))
    group.decoded.sum = (group.decoded.sum << 8U) | static_cast<unsigned char>(byte);
  for (const Json& input : list_at(json, "inputs")) {
    const std::string path = bytes_at(input, "path");
    const table::ScanTask* task = head.find(path);
    if (task == nullptr) fail_invalid("the plan does not rewrite {}", path);
    group.inputs.push_back(*task);
    group.dead.push_back(Positions::parse(bytes_at(input, "dead")));
  }
  if (has_member(json, "order")) {
    group.order.emplace();
    for (const Json& run : list_at(json, "order")) {
      const auto input = static_cast<std::size_t>(number_at(run, "input"));
      if (input >= group.dead.size()) fail_invalid("its order names no input");
      group.order->append(input, number_at(run, "first"), number_at(run, "end"), group.dead[input]);
    }
  }
  check_rows_add_up(group);
  if (!group.outputs.empty()) group.files->keep_encryption_of(group.outputs.front().file.path);
  return group;
}

}  // namespace icekeel::maintain
