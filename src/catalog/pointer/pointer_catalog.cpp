#include <algorithm>
#include <cctype>
#include <chrono>
#include <map>
#include <ranges>

#include "base/mutex.h"
#include "base/random.h"
#include "base/text.h"
#include "catalog/places.h"
#include "catalog/pointer/pointers.h"
#include "catalog/table_folder.h"
#include "catalog/versions.h"
#include "catalog/write_folders.h"
#include "io/location.h"

namespace icekeel::catalog {
namespace {

class ServerGuard final : public CopyGuard {
 public:
  explicit ServerGuard(bool has_remaps) : has_remaps_(has_remaps) {}

  void check_may_change(const std::string& /*location*/) const override { check_may_change_names(); }
  void check_may_change_names() const override {
    if (!has_remaps_) return;
    throw Error(ErrorKind::usage, "--remap: this catalog is on a server, so it may be the original's",
                "To change a copy, register it in a new SQLite catalog outside OLD.");
  }

 private:
  bool has_remaps_;
};

/// A cache of the server's last listing. A listing costs a request for each namespace, and the repair of each
/// table needs the listing and the metadata pointer of every other table. No load or commit relies on this
/// cache.
class RecentListing {
 public:
  struct Contents {
    std::map<TableId, std::string> tables;
    Unlisted unlisted;
  };

  explicit RecentListing(std::chrono::seconds lifetime) : lifetime_(lifetime) {}

  template <typename Read>
  auto read(const Pointers& pointers, Read reader) {
    const MutexLock lock(mutex_);
    if (!is_fresh()) {
      contents_ = sorted(pointers.list());
      good_until_ = Clock::now() + lifetime_;
    }
    return reader(contents_);
  }

  std::optional<std::string> pointer_of(const TableId& id) {
    const MutexLock lock(mutex_);
    const auto found = contents_.tables.find(id);
    return is_fresh() && found != contents_.tables.end() ? std::optional(found->second) : std::nullopt;
  }

  void note_commit(const TableId& id, const std::string& location) {
    const MutexLock lock(mutex_);
    if (contents_.tables.contains(id)) contents_.tables[id] = location;
  }

  void forget() {
    const MutexLock lock(mutex_);
    good_until_ = {};
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool is_fresh() const REQUIRES(mutex_) { return Clock::now() < good_until_; }

  static Contents sorted(CatalogContents listed) {
    Contents contents{.unlisted = {.denied_namespaces = std::move(listed.denied_namespaces)}};
    for (CatalogEntry& entry : listed.entries) {
      if (entry.foreign_kind.empty()) {
        contents.tables.emplace(std::move(entry.id), std::move(entry.metadata_location));
      } else {
        contents.unlisted.foreign_tables.emplace_back(std::move(entry.id), std::move(entry.foreign_kind));
      }
    }
    std::ranges::sort(contents.unlisted.foreign_tables);
    std::ranges::sort(contents.unlisted.denied_namespaces, {}, &std::pair<std::string, Error>::first);
    return contents;
  }

  std::chrono::seconds lifetime_;
  Mutex mutex_;
  Contents contents_ GUARDED_BY(mutex_);
  Clock::time_point good_until_ GUARDED_BY(mutex_);
};

template <typename Body>
decltype(auto) with_next_step(const CatalogEntry& entry, Body body) {
  try {
    return body();
  } catch (Error& error) {
    if (error.kind() == ErrorKind::denied && !error.file().empty() && !entry.advice_if_denied.empty())
      error.set_next_step(entry.advice_if_denied);
    throw;
  }
}

class PointerCatalog final : public Catalog {
 public:
  PointerCatalog(std::unique_ptr<const Pointers> pointers, PointerSettings settings)
      : pointers_(std::move(pointers)),
        settings_(std::move(settings)),
        storage_(settings_.storage),
        guard_(settings_.local_guard ? settings_.local_guard
                                     : std::make_shared<const ServerGuard>(!storage_.remaps.empty())),
        listing_(std::chrono::seconds(settings_.local_guard ? 0 : 30)) {}

  std::string name() const override { return settings_.name; }
  std::shared_ptr<const io::Store> store() const override { return storage_.store; }
  bool is_remote() const override { return !settings_.local_guard; }

  std::vector<std::string> list_namespaces() const override {
    std::vector<std::string> names = pointers_->list_namespaces();
    std::ranges::sort(names);
    return names;
  }

  std::vector<TableId> list_tables() const override {
    return listing_.read(*pointers_, [](const RecentListing::Contents& contents) {
      return std::vector<TableId>(std::from_range, std::views::keys(contents.tables));
    });
  }

  Unlisted unlisted() const override {
    return listing_.read(*pointers_,
                         [](const RecentListing::Contents& contents) { return contents.unlisted; });
  }

  bool has_table(const TableId& id) const override {
    try {
      const auto entry = pointers_->find(id);
      return entry && entry->foreign_kind.empty();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::denied) throw;
      // A user with access to only some tables is denied a table named "*", but may still list their own
      // tables.
      return !is_glob(to_string(id));
    }
  }

  std::string metadata_location(const TableId& id) const override {
    auto listed = listing_.pointer_of(id);
    return listed ? *std::move(listed) : entry_of(id).metadata_location;
  }

  MetadataFile load_table(const TableId& id) const override {
    const CatalogEntry entry = entry_of(id);
    if (entry.metadata_location.empty())
      fail_invalid("the catalog's row for this table has no metadata location");
    return with_next_step(entry,
                          [&] { return read_metadata_file(*storage_.store, entry.metadata_location); });
  }

  ManagedMaintenance managed_maintenance(const TableId& id, const TableMetadata& metadata) const override {
    return pointers_->managed_maintenance(id, metadata);
  }

  void check_can_commit(const std::string& location, const TableMetadata& /*metadata*/) const override {
    guard_->check_may_change(location);
  }

  std::string probe_commit(const TableId& id) const override {
    refuse_if_dry_run(settings_.is_dry_run);
    return pointers_->probe_commit(id);
  }

  HiveTable hive_table(const TableId& id) const override {
    const auto entry = pointers_->find(id);
    if (!entry) {
      throw Error(ErrorKind::not_found, fmt::format("catalog '{}' has no table '{}'", name(), to_string(id)),
                  "`icekeel ls` also names the Hive tables. --from-catalog names another catalog.");
    }
    if (auto table = entry->foreign_kind == hive_kind ? pointers_->hive_table(id) : std::nullopt)
      return *std::move(table);
    throw Error(ErrorKind::usage,
                fmt::format("'{}' is {}, not a Hive table", to_string(id),
                            entry->foreign_kind.empty() ? "an Iceberg table" : "a " + entry->foreign_kind),
                "Only a Hive table's folders say which of their files hold its rows.");
  }

  CommitReply commit(const TableId& id, const TableChange& change) const override {
    guard_->check_may_change(change.base_location);
    refuse_if_dry_run(settings_.is_dry_run);
    const auto entry = pointers_->find(id);
    if (!entry || !entry->foreign_kind.empty() || entry->metadata_location != change.base_location)
      return {CommitStatus::conflict, std::string(lost_the_race)};
    NextVersion next = next_version(*storage_.store, change, change.base_location);
    if (!next.version) return {CommitStatus::conflict, std::move(next.conflict)};
    const std::int64_t number = any_version(io::base_name(change.base_location)).value_or(-1) + 1;
    CommitReply reply = with_next_step(*entry, [&] {
      return store_and_name(id, *std::move(next.version), number, [&](const MetadataFile& file) {
        return pointers_->repoint(id, {change.base_location, &next.base, file});
      });
    });
    if (reply.status == CommitStatus::accepted) listing_.note_commit(id, reply.file.location);
    return reply;
  }

  std::string choose_table_location(const TableId& id, const std::string& wanted,
                                    EmptyFolder empty_folder) const override {
    guard_->check_may_change_names();
    pointers_->check_name(id);
    if (pointers_->find(id)) throw_name_taken(*this, id);
    const std::string root =
        settings_.warehouse.empty() ? "" : recorded_location(settings_.warehouse, storage_.remaps);
    std::string location = wanted.empty() ? default_location(id, root, empty_folder)
                                          : recorded_location(wanted, storage_.remaps);
    check_location_is_free(*storage_.store, location, root, empty_folder);
    return location;
  }

  MetadataFile create_table(const TableId& id, const NewTable& table) const override {
    begin_name_change();
    NewVersion version = first_version(table);
    guard_->note_table(version.file.metadata.location);
    CommitReply reply = store_and_name(id, std::move(version), 0,
                                       [&](const MetadataFile& file) { return pointers_->insert(id, file); });
    listing_.forget();
    if (reply.status == CommitStatus::conflict) throw_name_taken(*this, id);
    if (reply.status == CommitStatus::accepted) return std::move(reply.file);
    throw Error(ErrorKind::io, reply.reason, "`icekeel ls` shows whether the table was created.");
  }

  void check_can(NameChange /*change*/) const override { guard_->check_may_change_names(); }

  void register_table(const TableId& id, const std::string& location,
                      const std::optional<std::string>& replaced) const override {
    begin_name_change();
    if (!replaced) pointers_->check_name(id);
    guard_->note_table(location);
    const MetadataFile file = read_metadata_file(*storage_.store, location);
    const std::optional<TableMetadata> base = replaced ? read_if_possible(*replaced) : std::nullopt;
    const auto name_it = [&] {
      return replaced ? pointers_->repoint(id, {*replaced, base ? &*base : nullptr, file})
                      : pointers_->insert(id, file);
    };
    const bool is_named = settle(id, location, name_it);
    listing_.forget();
    if (is_named) return;
    if (!replaced) throw_name_taken(*this, id);
    throw Error(ErrorKind::io,
                fmt::format("another writer changed '{}', so it was not replaced", to_string(id)),
                "Stop the table's writers, and run this again.");
  }

  void rename_table(const TableId& from, const TableId& to) const override {
    begin_name_change();
    pointers_->check_name(to);
    const bool is_renamed = pointers_->rename(from, to);
    listing_.forget();
    if (is_renamed) return;
    if (pointers_->find(to)) throw_name_taken(*this, to);
    throw_no_such_table(*this, to_string(from));
  }

  std::string drop_table(const TableId& id) const override {
    begin_name_change();
    auto location = pointers_->remove(id);
    listing_.forget();
    if (!location) throw_no_such_table(*this, to_string(id));
    return *std::move(location);
  }

 private:
  CatalogEntry entry_of(const TableId& id) const {
    auto entry = pointers_->find(id);
    if (!entry || !entry->foreign_kind.empty()) throw_no_such_table(*this, to_string(id));
    return *std::move(entry);
  }

  void begin_name_change() const {
    guard_->check_may_change_names();
    refuse_if_dry_run(settings_.is_dry_run);
  }

  std::string default_location(const TableId& id, const std::string& root, EmptyFolder empty_folder) const {
    const std::string folder = pointers_->namespace_location(id, root);
    if (folder.empty()) {
      throw Error(
          ErrorKind::usage,
          fmt::format("catalog '{}' has no `warehouse`, and '{}' has no location", name(), join(id.ns, ".")),
          "Pass --location, or --prop warehouse=s3://BUCKET/FOLDER.");
    }
    std::string location = io::child_of(folder, folder_name(id.name));
    // A table that was dropped or renamed keeps its folder.
    if (empty_folder == EmptyFolder::required &&
        !in_file("folder", location, [&] { return storage_.store->list(location); }).empty())
      location += "-" + random_uuid().substr(0, 8);
    return location;
  }

  std::optional<TableMetadata> read_if_possible(const std::string& location) const {
    try {
      return read_metadata_file(*storage_.store, location).metadata;
    } catch (const Error& error) {
      storage_.events.trace(error.what());
      return std::nullopt;
    }
  }

  /// Calls `name_it`. If the reply is lost but `id` is seen to point to `location`, the call succeeded.
  bool settle(const TableId& id, const std::string& location, const std::function<bool()>& name_it) const {
    try {
      return name_it();
    } catch (const UncertainError&) {
      try {
        if (const auto entry = pointers_->find(id); entry && entry->metadata_location == location)
          return true;
      } catch (const Error& error) {
        storage_.events.trace(fmt::format("could not look for the change: {}", error.what()));
      }
      throw;
    }
  }

  /// Writes the metadata file, then calls `name_it`. The file is deleted only if the catalog cannot be
  /// pointing to it.
  CommitReply store_and_name(const TableId& id, NewVersion version, std::int64_t number,
                             const std::function<bool(const MetadataFile&)>& name_it) const {
    MetadataFile& file = version.file;
    file.location = io::child_of(metadata_folder(file.metadata),
                                 fmt::format("{:05}-{}{}", number, random_uuid(), version.suffix()));
    try {
      in_file("new file", file.location, [&] { storage_.store->put(file.location, version.bytes); });
    } catch (const Error&) {
      discard(file.location);
      throw;
    }
    std::exception_ptr refusal;
    try {
      if (settle(id, file.location, [&] { return name_it(file); }))
        return {.status = CommitStatus::accepted, .file = std::move(file)};
    } catch (const UncertainError& error) {
      return {CommitStatus::unknown, error.what()};
    } catch (const Error&) {
      refusal = std::current_exception();
    }
    try {
      if (has_landed_anyway(id, file.location))
        return {.status = CommitStatus::accepted, .file = std::move(file)};
      discard(file.location);
    } catch (const Error& error) {
      if (!refusal)
        return {CommitStatus::unknown,
                fmt::format("the commit met a conflict, perhaps with itself: {}", error.what())};
    }
    if (refusal) std::rethrow_exception(refusal);
    return {CommitStatus::conflict, std::string(lost_the_race)};
  }

  /// A proxy may send a request twice, and return only the rejection of the second copy.
  bool has_landed_anyway(const TableId& id, const std::string& location) const {
    if (!is_remote()) return false;
    const auto entry = pointers_->find(id);
    if (!entry || entry->metadata_location.empty()) return false;
    if (entry->metadata_location == location) return true;
    const auto current = read_if_possible(entry->metadata_location);
    return current && std::ranges::contains(current->metadata_log, location, &MetadataLogEntry::file);
  }

  void discard(const std::string& location) const {
    try {
      storage_.store->remove(location);
    } catch (const Error& error) {
      storage_.events.trace(fmt::format("{} is left as an orphan: {}", location, error.what()));
    }
  }

  std::unique_ptr<const Pointers> pointers_;
  PointerSettings settings_;
  const Storage& storage_;
  std::shared_ptr<const CopyGuard> guard_;
  mutable RecentListing listing_;
};

}  // namespace

bool PointerSwap::changes_schema() const {
  // A file that is registered in place of another may give the same id to a different schema.
  return base == nullptr || base->current_schema_id != to.metadata.current_schema_id ||
         to.metadata.metadata_log.empty() || to.metadata.metadata_log.back().file != from;
}

std::shared_ptr<Catalog> open_pointer_catalog(std::unique_ptr<const Pointers> pointers,
                                              PointerSettings settings) {
  return std::make_shared<PointerCatalog>(std::move(pointers), std::move(settings));
}

void refuse_if_dry_run(bool is_dry_run) {
  if (is_dry_run) throw Error(ErrorKind::usage, "--dry-run: this would change the catalog");
}

std::string folder_name(std::string name) {
  // Engines disagree on how to escape the rest in a URI.
  const auto is_awkward = [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0 && c != '-'; };
  std::ranges::replace_if(name, is_awkward, '_');
  return name;
}

}  // namespace icekeel::catalog
