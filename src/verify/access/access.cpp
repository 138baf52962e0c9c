#include "verify/access/access.h"

#include <algorithm>
#include <array>

#include "base/cancellation.h"
#include "base/json/json.h"
#include "base/random.h"
#include "base/secrets.h"
#include "base/text.h"
#include "io/location.h"
#include "table/folders.h"
#include "table/manifests.h"
#include "table/write/commit.h"

namespace icekeel::verify {
namespace {

/// Runs the checks in an order in which each can use what the earlier ones found or made.
class AccessProbe {
 public:
  AccessProbe(const table::TableSource& source, const catalog::Access& access)
      : source_(source), access_(access) {}

  std::vector<AccessCheck> run() && {
    attempt("load", "everything", [&] {
      table_ = table::load_table(source_, access_);
      restrictions_ = table_.store->restrictions(table_.metadata.location);
    });
    if (checks_.back().outcome != AccessOutcome::allowed) return std::move(checks_);
    attempt("read", "everything", [&] { read(); });
    attempt_unless(restrictions_.listing, "list", "expire and orphans", [&] { list(); });
    if (access_.is_dry_run) {
      checks_.push_back({"write", "every repair", AccessOutcome::unknown,
                         "--dry-run tries nothing that writes, deletes or commits"});
      return std::move(checks_);
    }
    // Once a file is written it must be removed again, even after Ctrl-C.
    const Uncancellable until_it_is_tidy;
    attempt("write", "every repair", [&] { write(); });
    attempt_unless(restrictions_.deleting, "delete", "expire and orphans", [&] { remove_one(); });
    const bool can_delete = checks_.back().outcome == AccessOutcome::allowed;
    attempt_unless(restrictions_.copying, "copy", "moving orphans to quarantine",
                   [&] { move_one(can_delete); });
    attempt("commit", "every repair", [&] { commit(); });
    tidy();
    return std::move(checks_);
  }

 private:
  void attempt(std::string_view operation, std::string_view needed_for, const std::function<void()>& body) {
    checks_.push_back({operation, needed_for});
    try {
      body();
    } catch (const Error& error) {
      check_cancelled();
      const bool is_optional = operation == "list" || operation == "delete" || operation == "copy";
      const bool is_unavailable = is_optional && error.kind() == ErrorKind::unsupported;
      checks_.back() = {operation, needed_for,
                        is_unavailable ? AccessOutcome::unavailable : AccessOutcome::failed, error.what(),
                        error.next_step()};
    }
  }

  void attempt_unless(const std::string& restriction, std::string_view operation, std::string_view needed_for,
                      const std::function<void()>& body) {
    restriction.empty() ? attempt(operation, needed_for, body)
                        : checks_.push_back({operation, needed_for, AccessOutcome::unavailable, restriction});
  }

  void leave_open(std::string reason) {
    checks_.back().outcome = AccessOutcome::unknown;
    checks_.back().detail = std::move(reason);
  }

  /// Reads the manifest list, a manifest, and the start of a data file.
  void read() {
    const Snapshot* head = table_.metadata.current_snapshot();
    if (head == nullptr) return leave_open("the table has no file to read");
    for (const ManifestFile& manifest : table::read_manifests(table_, *head, Summaries::skip)) {
      table::for_each_entry(table_, manifest, table::spec_of(table_, manifest), Details::skip,
                            [&](const ManifestEntry& entry) {
                              if (entry.origin.status != EntryStatus::deleted) data_file_ = entry.file.path;
                            });
      if (!data_file_.empty()) break;
    }
    if (data_file_.empty()) return;
    std::array<char, 4> start{};
    in_file("data file", data_file_, [&] { table_.store->open(data_file_)->read_at(0, start); });
    key_ = table_.store->kms_key_of(data_file_);
  }

  void list() const {
    const std::string& location = table_.metadata.location;
    in_file("folder", location, [&] { table_.store->list_first(location, 1); });
  }

  /// The names are like a writer's, so that the same policies apply, and orphan removal takes what is left.
  void write() {
    if (!restrictions_.deleting.empty())
      return leave_open("a file that is written could not be deleted again");
    for (const auto& [folder, ending] : {std::pair(catalog::data_folder(table_.metadata), "parquet"),
                                         std::pair(catalog::metadata_folder(table_.metadata), "avro")}) {
      const std::string location =
          io::child_of(folder, fmt::format("icekeel-access-{}.{}", random_uuid(), ending));
      in_file("new file", location, [&] { table_.store->create_encrypted(location, key_)->close(); });
      written_.push_back(location);
    }
  }

  void remove_one() {
    if (written_.empty()) return leave_open("no file could be written to delete");
    in_file("file", written_.back(), [&] { table_.store->remove(written_.back()); });
    written_.pop_back();
  }

  void move_one(bool can_delete) {
    if (written_.empty() || !can_delete) return leave_open("a move needs a file that can be deleted");
    const std::string from = written_.back();
    written_.push_back(replace_all(from, "icekeel-access-", "icekeel-access-copy-"));
    in_file("file", from, [&] { table_.store->move(from, written_.back()); });
  }

  void commit() {
    table::check_writable(table_);
    if (std::string doubt = table_.operations->probe_commit(table_.name.id); !doubt.empty())
      leave_open(std::move(doubt));
  }

  void tidy() const {
    const auto failures = table_.store->remove_all(written_);
    for (std::size_t i = 0; i < written_.size(); ++i) {
      if (failures[i])
        access_.events.warn(
            fmt::format("the empty file {} is left, for orphan removal to take", written_[i]));
    }
  }

  const table::TableSource& source_;
  const catalog::Access& access_;
  table::Table table_;
  io::Restrictions restrictions_;
  std::string data_file_;
  io::KmsKey key_;
  std::vector<std::string> written_;
  std::vector<AccessCheck> checks_;
};

}  // namespace

std::string_view to_string(AccessOutcome outcome) {
  constexpr std::array<std::string_view, 4> names = {"allowed", "failed", "unavailable", "unknown"};
  return names.at(std::to_underlying(outcome));
}

bool TableAccess::has_failure() const {
  return std::ranges::contains(checks, AccessOutcome::failed, &AccessCheck::outcome);
}

TableAccess check_access(const table::TableSource& source, const catalog::Access& access) {
  return {source.name, AccessProbe(source, access).run()};
}

Json to_json(const TableAccess& access) {
  const auto or_nothing = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json checks = Json::array();
  for (const AccessCheck& check : access.checks) {
    checks.push_back({{"operation", check.operation},
                      {"outcome", to_string(check.outcome)},
                      {"needed_for", check.needed_for},
                      {"detail", or_nothing(check.detail)},
                      {"next_step", or_nothing(check.next_step)}});
  }
  return {{"catalog", or_null(access.table.catalog)},
          {"table", without_secrets(access.table.text)},
          {"access", std::move(checks)}};
}

}  // namespace icekeel::verify
