#include <algorithm>
#include <cassert>

#include "format/metadata_columns.h"
#include "maintain/compact/rewrite/rewrite.h"
#include "rows/audit.h"

namespace icekeel::maintain {
namespace {

[[noreturn]] void fail_verification(const std::string& why) {
  throw Error(
      ErrorKind::invalid, "verification failed: " + why,
      "These files were left as they were. Run `icekeel check --deep` on the table; if that is clean, please "
      "report this as a bug.");
}

struct Examined {
  rows::RowDigest digest;
  rows::EntryAudit audit;
};

class FileVerifier {
 public:
  FileVerifier(const RewrittenFile& file, const RewriteSettings& settings)
      : file_(file),
        entry_(file.placed.file),
        settings_(settings),
        source_(settings.table.store->open_sized(entry_.path, entry_.size_bytes)) {}

  /// Returns the digest of the row groups that were not copied.
  rows::RowDigest run(std::int64_t rows_before) const {
    std::int64_t rows = 0;
    for (int group = 0; group < source_.row_groups(); ++group) {
      const auto copied = file_.copied.find(group);
      if (copied != file_.copied.end() && copied->second.first_number != rows_before + rows)
        fail_verification(fmt::format("row group {} of {} is out of place", group, entry_.path));
      rows += source_.rows(group);
    }
    if (source_.input().size() != entry_.size_bytes || rows != entry_.record_count ||
        (!file_.copied.empty() && file_.copied.rbegin()->first >= source_.row_groups())) {
      fail_verification(entry_.path + " has not the size or the rows that were written");
    }
    Examined whole{{}, new_audit()};
    settings_.workers.map_in_order(
        source_.row_groups(), [&](std::size_t group) { return examine(static_cast<int>(group)); },
        [&](std::size_t, const Examined& part) {
          whole.digest += part.digest;
          whole.audit.merge(part.audit);
        });
    // The counts of copied rows come from their footers, and only decoding could check them.
    if (const auto problem = file_.copied.empty() ? whole.audit.finish() : std::nullopt)
      fail_verification(entry_.path + ": " + *problem);
    return whole.digest;
  }

 private:
  rows::EntryAudit new_audit() const {
    return {settings_.schema(), *settings_.table.metadata.find_spec(file_.placed.spec_id), entry_};
  }

  void read(int group, const std::vector<Field>& fields,
            const std::function<void(const rows::Batch&)>& visit) const {
    const rows::Selection selection({.fields = fields}, rows::KeptEncoding{.dictionaries = true});
    const Positions none;
    rows::FileScan scan(settings_.table, file_.placed, selection, none, {group, source_.row_groups()});
    while (const auto batch = scan.next()) visit(*batch);
  }

  Examined examine(int group) const {
    Examined examined{{}, new_audit()};
    if (const auto copied = file_.copied.find(group); copied != file_.copied.end()) {
      compare_copy(group, copied->second);
      return examined;
    }
    read(group, settings_.schema().fields, [&](const rows::Batch& batch) {
      examined.digest += rows::digest_rows(settings_.schema().fields, batch);
      if (const auto problem = examined.audit.add(batch)) fail_verification(*problem);
    });
    return examined;
  }

  void compare_copy(int group, const CopiedGroup& copied) const {
    if (source_.rows(group) != copied.rows ||
        source_.hash_chunks(group, static_cast<int>(copied.chunks.size())) != copied.chunks) {
      fail_verification(fmt::format("row group {} of {} is not the one that was copied", group, entry_.path));
    }
    if (!settings_.has_lineage()) return;
    rows::RowDigest lineage;
    const std::vector<Field> fields = lineage_columns();
    read(group, fields, [&](const rows::Batch& batch) { lineage += rows::digest_rows(fields, batch); });
    if (lineage != copied.lineage)
      fail_verification(
          fmt::format("row group {} of {} has other row ids than its input", group, entry_.path));
  }

  const RewrittenFile& file_;
  const ContentFile& entry_;
  const RewriteSettings& settings_;
  rows::ParquetSource source_;
};

/// The live rows according to the manifests, which a bug in our reader would not affect. Nothing if an entry
/// has no record count.
std::optional<std::int64_t> listed_live_rows(const RewriteInputs& inputs) {
  std::int64_t rows = 0;
  for (std::size_t i = 0; i < inputs.tasks.size(); ++i) {
    const std::int64_t stored = inputs.tasks[i].data.file.record_count;
    if (stored < 0) return std::nullopt;
    rows += stored - inputs.dead[i].count_between(0, stored);
  }
  return rows;
}

/// The digests show that the rows were written in the order in which they were read. The sampled rows show
/// that this is the order that will be used to remap deletes.
bool has_kept_order(const RewriteInputs& inputs, const Rewritten& rewritten, const RowOrder& order,
                    const rows::RowDigest& found, std::int64_t rows) {
  const auto is_on_course = [&](const SampledRow& row) {
    return order.number_of(row.input, row.position, inputs.dead[row.input]) == row.number;
  };
  return found == rewritten.decoded && order.rows() == rows &&
         std::ranges::all_of(rewritten.sampled_rows, is_on_course);
}

}  // namespace

void verify_rewrite(const RewriteInputs& inputs, const Rewritten& rewritten,
                    const RewriteSettings& settings) {
  // Verification never relies on assertions, since it must also run in a release build.
  assert(!inputs.tasks.empty() && inputs.dead.size() == inputs.tasks.size());
  rows::RowDigest found;
  std::vector<std::int64_t> rows_before = {0};
  for (const RewrittenFile& file : rewritten.files)
    rows_before.push_back(rows_before.back() + file.placed.file.record_count);
  const std::int64_t rows = rows_before.back();
  settings.workers.map_in_order(
      rewritten.files.size(),
      [&](std::size_t i) { return FileVerifier(rewritten.files[i], settings).run(rows_before[i]); },
      [&](std::size_t, const rows::RowDigest& digest) { found += digest; });
  const std::string& example = inputs.tasks.front().data.file.path;
  if (const auto listed = listed_live_rows(inputs); listed && rows != *listed) {
    fail_verification(
        fmt::format("the group of {} has {} live rows, and its new files have {}", example, *listed, rows));
  }
  if (!found.has_same_rows(rewritten.decoded))
    fail_verification(fmt::format("the new files for the group of {} hold other rows than it does", example));
  if (rewritten.order && !has_kept_order(inputs, rewritten, *rewritten.order, found, rows))
    fail_verification(
        fmt::format("the new files for the group of {} hold its rows in another order", example));
}

}  // namespace icekeel::maintain
