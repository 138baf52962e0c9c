#include "verify/check/file_check.h"

#include <algorithm>

#include "rows/audit.h"
#include "rows/read/stored_file.h"

namespace icekeel::verify {
namespace {

Problem problem_of(ProblemKind kind, const ContentFile& file, std::string message) {
  return {.kind = kind,
          .file = file.path,
          .message = std::move(message),
          .is_deletes = file.content != FileContent::data,
          .rows = file.record_count >= 0 ? std::optional(file.record_count) : std::nullopt,
          .offset = file.is_deletion_vector() ? file.content_offset : std::nullopt};
}

bool has_lost_its_end(const table::Table& table, const ContentFile& file, std::int64_t size_bytes) {
  if (file.is_deletion_vector())
    return file.content_size_bytes.value_or(0) >
           size_bytes - std::max<std::int64_t>(file.content_offset.value_or(0), 0);
  try {
    const auto stored = rows::open_stored_file(*table.store, file);
    stored->start({}, {});
    // Avro has no footer whose absence would show truncation, so read the whole file.
    while (file.format == "AVRO" && stored->next()) {
    }
    return false;
  } catch (const Error& error) {
    if (!shows_damage(error)) throw;
    return true;
  }
}

std::optional<std::string> audit_rows(const table::Table& table, const PartitionSpec& spec,
                                      const table::PlacedFile& placed, const Resources& resources) {
  const Schema& schema = table.metadata.current_schema();
  const rows::Selection selection(schema, schema.fields);
  const table::ScanPlanner no_files(table, nullptr, {}, resources.workers);
  rows::DeleteLoader no_deletes(table, no_files, 0);
  const table::ScanTask task{.data = placed};
  rows::FileScan scan(table, task, selection, no_deletes);
  rows::EntryAudit audit(schema, spec, placed.file);
  while (const auto batch = scan.next()) {
    if (auto wrong = audit.add(*batch)) return wrong;
  }
  return audit.finish();
}

/// The readers compare the number of deletes with the entry's record count.
void read_deletes(const table::Table& table, const ContentFile& file) {
  if (file.content == FileContent::position_deletes) {
    rows::read_position_deletes(table, file);
    return;
  }
  const auto columns =
      rows::equality_columns(table.metadata, file.details.equality_ids.value_or(std::vector<int>{}));
  rows::for_each_deleted_keys(table, file, columns, [](const rows::RowKeys&, std::int64_t) { return true; });
}

bool has_sound_offsets(const ContentFile& file) {
  const auto& offsets = file.details.split_offsets;
  return !offsets || offsets->empty() ||
         (std::ranges::is_sorted(*offsets) && offsets->front() >= 0 && offsets->back() < file.size_bytes);
}

}  // namespace

std::optional<Problem> check_presence(const table::Table& table, const ContentFile& file) {
  return in_file("file", file.path, [&]() -> std::optional<Problem> {
    const auto object = table.store->stat(file.path);
    if (!object || object->is_folder) return problem_of(ProblemKind::missing_file, file, "it does not exist");
    if (object->size_bytes == file.size_bytes) return std::nullopt;
    const bool is_cut =
        object->size_bytes < file.size_bytes && has_lost_its_end(table, file, object->size_bytes);
    return problem_of(is_cut ? ProblemKind::truncated_file : ProblemKind::wrong_size, file,
                      fmt::format("it has {} bytes, and its entry says {}", format_count(object->size_bytes),
                                  format_count(file.size_bytes)));
  });
}

std::optional<Problem> check_contents(const table::Table& table, const PartitionSpec& spec,
                                      const table::PlacedFile& placed, const Resources& resources) {
  const ContentFile& file = placed.file;
  try {
    if (file.content != FileContent::data) {
      read_deletes(table, file);
    } else if (auto wrong = audit_rows(table, spec, placed, resources)) {
      return problem_of(ProblemKind::wrong_statistics, file, *std::move(wrong));
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::archived) {
      resources.events.warn(fmt::format("not checked: {}", error.what()));
      return std::nullopt;
    }
    if (!shows_damage(error)) throw;
    return problem_of(ProblemKind::unreadable_file, file, error.what());
  }
  if (has_sound_offsets(file)) return std::nullopt;
  return problem_of(ProblemKind::wrong_split_offsets, file,
                    "its split offsets are out of order, or outside it");
}

}  // namespace icekeel::verify
