#include "maintain/upgrade.h"

#include <algorithm>

#include "analysis/writers.h"
#include "base/bytes.h"
#include "base/json/json.h"
#include "base/random.h"
#include "base/text.h"
#include "maintain/compact/deletes/delete_rewrite.h"
#include "rows/digest.h"

namespace icekeel::maintain {
namespace {

bool is_position_file(const table::PlacedFile& placed) {
  return placed.file.content == FileContent::position_deletes && !placed.file.is_deletion_vector();
}

std::vector<std::string> risks_of(const TableMetadata& table,
                                  const std::map<std::string, std::int64_t>& engines) {
  std::vector<std::string> risks;
  const auto is_athena = [](const auto& engine) { return engine.first.contains("athena"); };
  if (engines.contains("trino") || std::ranges::any_of(engines, is_athena))
    risks.emplace_back(
        "Trino or Athena wrote to it. Athena engine 3 cannot read version 3, and Trino needs release 480.");
  const auto is_old_java = [](const Snapshot& snapshot) {
    const std::string_view release = find_property(snapshot.summary, "iceberg-version").value_or("");
    constexpr std::string_view name = "Apache Iceberg ";
    return release.starts_with(name) && release.size() > name.size() + 3 &&
           (release[name.size()] == '0' || release[name.size() + 3] == '.');
  };
  if (std::ranges::any_of(table.snapshots, is_old_java))
    risks.emplace_back("Iceberg for Java before 1.10 wrote to it. Version 3 needs 1.10, and in Flink 1.11.");
  if (engines.contains("unknown") || engines.contains("pyiceberg"))
    risks.emplace_back(
        "A writer that may be PyIceberg wrote to it. PyIceberg reads version 3, but does not write it.");
  return risks;
}

rows::RowDigest digest_of(const table::Table& table, const Schema& schema,
                          std::optional<std::int64_t> snapshot_id, const Resources& resources) {
  rows::RowDigest total;
  const auto prepare = [&](const rows::Batch& batch) {
    std::string bytes;
    append(bytes, rows::digest_rows(schema.fields, batch));
    return bytes;
  };
  rows::scan_table(table, table.metadata.find_snapshot(snapshot_id), rows::Selection(schema, schema.fields),
                   std::nullopt, resources, {prepare, [&](const rows::Batch&, const std::string& bytes) {
                                               total += load<rows::RowDigest>(bytes);
                                             }});
  return total;
}

bool convert_deletes(const table::Table& table, const RepairContext& context, StepResult& result) {
  if (table.metadata.format_version < 3 || table.metadata.current_snapshot() == nullptr) return true;
  HeadFiles head(table, table.metadata.current_snapshot(), context.resources,
                 [](const table::ScanTask& task) {
                   return !task.deletes.targeted.empty() || !task.deletes.positional.empty();
                 });
  result.actual.delete_files = {{head.reader.planner.delete_files()}};
  DeleteRewrite rewrite;
  for (std::uint32_t index = 0; index < head.reader.planner.delete_files(); ++index) {
    if (is_position_file(head.delete_file(index))) rewrite.removed.insert(index);
  }
  return rewrite.removed.empty() || rewrite_deletes(table, head, std::move(rewrite), context, result);
}

void verify_rows(const table::Table& before, const rows::RowDigest& digest_before,
                 const RepairContext& context, StepResult& result) {
  const table::Table after = table::reload(before);
  const Schema& schema = before.metadata.current_schema();
  const std::optional<std::int64_t> old_head = before.metadata.current_snapshot_id;
  const Snapshot* converted =
      result.snapshot_ids.empty() ? nullptr : after.metadata.find_snapshot(result.snapshot_ids.back());
  // Other writers may have committed in between.
  const rows::RowDigest expected = converted == nullptr || converted->parent_id == old_head
                                       ? digest_before
                                       : digest_of(after, schema, converted->parent_id, context.resources);
  const rows::RowDigest found =
      digest_of(after, schema, converted != nullptr ? converted->id : old_head, context.resources);
  if (!found.has_same_rows(expected)) {
    throw Error(
        ErrorKind::invalid,
        fmt::format("it has {} rows after the upgrade, and they are not the {} of before", found.rows,
                    expected.rows),
        fmt::format(
            "Stop its writers, go back with `icekeel register TABLE {} --replace`, and report this as a bug.",
            before.metadata_location));
  }
  result.details["proof"] = {{"rows", found.rows}, {"digest", to_hex(found)}};
}

}  // namespace

Readiness assess_upgrade(const table::Table& table, int version, Workers& workers) {
  const TableMetadata& metadata = table.metadata;
  Readiness readiness{.format_version = metadata.format_version};
  for (const Snapshot& snapshot : metadata.snapshots)
    ++readiness.engines[analysis::identify_writer(snapshot).engine];
  const table::ScanPlanner planner(table, metadata.current_snapshot(), {}, workers);
  for (std::uint32_t index = 0; index < planner.delete_files(); ++index) {
    const table::PlacedFile& deletes = planner.delete_file(index);
    if (is_position_file(deletes))
      readiness.position_deletes += {1, deletes.file.size_bytes, deletes.file.record_count};
  }
  const bool converts = version > 2 && readiness.position_deletes.files > 0;
  readiness.has_work = metadata.format_version < version || converts;
  if (!readiness.has_work) return readiness;

  if (metadata.format_version == 1)
    readiness.gains.emplace_back(
        "Deletes and merges can use merge-on-read, instead of rewriting data files.");
  if (converts) {
    readiness.gains.push_back(
        fmt::format("Deletion vectors replace {} of {}, so a scan reads at most one for each data file.",
                    counted(readiness.position_deletes.files, "position delete file"),
                    format_bytes(readiness.position_deletes.bytes)));
  }
  if (version > 2 && metadata.format_version < 3) {
    readiness.gains.emplace_back(converts
                                     ? "Rows get stable ids (row lineage), and columns can have defaults."
                                     : "Scans get no faster, since the table has no position deletes. Rows "
                                       "get stable ids (row lineage), and columns can have defaults.");
    readiness.risks = risks_of(metadata, readiness.engines);
  }
  try {
    table::check_writable(table);
  } catch (const Error& error) {
    readiness.refusal = error.what();
  }
  if (std::ranges::any_of(metadata.snapshots,
                          [](const Snapshot& snapshot) { return snapshot.manifest_list.empty(); }))
    readiness.refusal =
        "some snapshots have no manifest list, which later versions need; commit to it, and expire those";
  return readiness;
}

StepResult upgrade_table(const table::Table& table, int version, const RepairContext& context) {
  // This comes first, so that a table whose rows cannot be read stays unchanged.
  const rows::RowDigest before = digest_of(table, table.metadata.current_schema(),
                                           table.metadata.current_snapshot_id, context.resources);
  StepResult result;
  const auto propose = [&](const table::Table& current, std::int64_t) {
    return current.metadata.format_version >= version
               ? table::Proposal{}
               : table::Proposal{{UpgradeFormatVersion{version, random_uuid()}}};
  };
  const table::CommitResult raised = table::commit_updates(table, propose, context.resources);
  if (!record_commit(raised, result)) return result;
  try {
    if (raised.table.metadata.format_version < version)
      fail_invalid("the catalog accepted the request, but did not change the version");
    result.details["format_version"] = raised.table.metadata.format_version;
    if (convert_deletes(raised.table, context, result)) verify_rows(table, before, context, result);
  } catch (Error& error) {
    if (result.details->contains("format_version"))
      error.add_context(fmt::format("now version {}, but not finished", version));
    if (error.kind() != ErrorKind::invalid)
      error.set_next_step(std::string(trim(error.next_step() + " Run the same command again to finish.")));
    result.status = StepStatus::failed;
    result.reason = error.what();
    result.failure = error;
  }
  return result;
}

}  // namespace icekeel::maintain
