#include "catalog/warehouse_catalog.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/error.h"
#include "base/mutex.h"
#include "base/text.h"
#include "catalog/path_commits.h"
#include "catalog/places.h"
#include "catalog/table_folder.h"
#include "catalog/versions.h"
#include "io/location.h"

namespace icekeel::catalog {
namespace {

constexpr std::size_t max_namespace_levels = 5;

/// Hidden folders and Hive-style partition folders hold no tables, and can be very numerous.
bool may_hold_tables(const io::ObjectInfo& object) {
  return object.is_folder && !object.name.starts_with('.') && !object.name.contains('=');
}

class WarehouseCatalog final : public Catalog {
 public:
  WarehouseCatalog(std::string name, std::string root, std::shared_ptr<const io::Store> folder_store,
                   Storage storage)
      : name_(std::move(name)),
        root_(std::move(root)),
        folder_store_(std::move(folder_store)),
        storage_(std::move(storage)) {}

  std::string name() const override { return name_; }
  std::shared_ptr<const io::Store> store() const override { return storage_.store; }
  std::vector<std::string> list_namespaces() const override {
    return {std::from_range, contents()->namespaces};
  }
  std::vector<TableId> list_tables() const override {
    return {std::from_range, std::views::keys(contents()->tables)};
  }
  bool has_table(const TableId& id) const override { return find_folder(id).has_value(); }

  MetadataFile load_table(const TableId& id) const override { return operations(id).load_table(id); }
  std::string metadata_location(const TableId& id) const override { return load_table(id).location; }

  void check_can_commit(const std::string& location, const TableMetadata& metadata) const override {
    operations_of(std::string(io::parent_of(io::parent_of(location)))).check_can_commit(location, metadata);
  }
  std::string probe_commit(const TableId& id) const override { return operations(id).probe_commit(id); }
  CommitReply commit(const TableId& id, const TableChange& change) const override {
    return operations(id).commit(id, change);
  }

  std::string choose_table_location(const TableId& id, const std::string& wanted,
                                    EmptyFolder empty_folder) const override {
    if (has_table(id)) throw_name_taken(*this, id);
    const std::string folder = named_folder(id);
    if (to_string(id).contains('=') || id.ns.size() > max_namespace_levels) {
      throw Error(
          ErrorKind::usage, fmt::format("a table at {} would not be found in its warehouse", folder),
          fmt::format("Use no '=' in its name, and at most {} levels of namespace.", max_namespace_levels));
    }
    if (!wanted.empty() && !is_same_location(wanted, folder)) {
      throw Error(ErrorKind::usage,
                  fmt::format("--location: in a warehouse without a database, {} can only be at {}",
                              to_string(id), folder),
                  "Leave out --location, or use a SQLite catalog.");
    }
    check_location_is_free(*folder_store_, folder, root_, empty_folder);
    return recorded_location(folder, storage_.remaps);
  }
  MetadataFile create_table(const TableId& id, const NewTable& table) const override {
    MetadataFile file = operations_of(named_folder(id)).create(table);
    const MutexLock lock(mutex_);
    contents_.reset();
    return file;
  }

  void check_can(NameChange change) const override { refuse(change); }
  void register_table(const TableId& /*id*/, const std::string& /*metadata_location*/,
                      const std::optional<std::string>& /*replaced*/) const override {
    refuse(NameChange::register_table);
  }
  void rename_table(const TableId& /*from*/, const TableId& /*to*/) const override {
    refuse(NameChange::rename);
  }
  std::string drop_table(const TableId& /*id*/) const override { refuse(NameChange::drop); }

 private:
  struct Contents {
    std::set<std::string> namespaces;
    std::map<TableId, std::string> tables;
  };

  [[noreturn]] void refuse(NameChange change) const {
    constexpr std::array<std::string_view, 3> reasons = {
        "there is nowhere to register one",
        "renaming one would move files that its metadata names by their paths",
        "dropping one would mean deleting its files"};
    throw Error(
        ErrorKind::unsupported,
        fmt::format("{} has no catalog.db, so a table there is just its folder, and {}", root_,
                    reasons.at(std::to_underlying(change))),
        change == NameChange::drop
            ? "To be rid of the table, move its folder out of the warehouse, or delete it."
            : "Register the table's metadata file in a SQLite catalog: --catalog sqlite:///catalog.db");
  }

  PathTableOperations operations_of(std::string folder) const {
    return {std::move(folder), folder_store_, storage_};
  }
  PathTableOperations operations(const TableId& id) const {
    auto folder = find_folder(id);
    if (!folder) throw_no_such_table(*this, to_string(id));
    return operations_of(*std::move(folder));
  }

  bool exists(const std::string& folder) const {
    try {
      return folder_store_->stat(folder).has_value();
    } catch (const Error&) {
      return true;  // Loading a table from it will say what is wrong.
    }
  }

  /// A namespace folder that already exists with Hive's `.db` suffix is reused.
  std::string named_folder(const TableId& id) const {
    std::string folder = root_;
    for (const std::string& level : id.ns) {
      folder = io::child_of(folder, level);
      if (!exists(folder) && exists(folder + ".db")) folder += ".db";
    }
    return io::child_of(folder, id.name);
  }

  /// Looks where the name points before it walks the whole warehouse.
  std::optional<std::string> find_folder(const TableId& id) const {
    std::string folder = named_folder(id);
    if (!id.name.empty() && holds_table(folder)) return folder;
    const auto all = contents();
    const auto found = all->tables.find(id);
    return found == all->tables.end() ? std::nullopt : std::optional(found->second);
  }

  /// A folder that cannot be read counts, so that loading it reports why.
  bool holds_table(const std::string& folder) const {
    try {
      return is_table_folder(*folder_store_, folder);
    } catch (const Error&) {
      return true;
    }
  }

  std::shared_ptr<const Contents> contents() const {
    const MutexLock lock(mutex_);
    if (!contents_) {
      Contents found;
      walk(root_, {}, found);
      contents_ = std::make_shared<const Contents>(std::move(found));
    }
    return contents_;
  }

  void walk(const std::string& folder, const std::vector<std::string>& ns, Contents& found) const {
    const auto children = in_file("folder", folder, [&] { return folder_store_->list(folder); });
    for (const io::ObjectInfo& child : children | std::views::filter(may_hold_tables)) {
      const std::string location = io::child_of(folder, child.name);
      if (holds_table(location)) {
        found.tables.emplace(TableId{ns, child.name}, location);
        continue;
      }
      // A link is followed only from the top, so that a loop of links cannot multiply the walk.
      if (ns.size() == max_namespace_levels || (child.is_link && !ns.empty())) continue;
      std::string level =
          child.name.ends_with(".db") ? child.name.substr(0, child.name.size() - 3) : child.name;
      if (std::ranges::contains(children, level, &io::ObjectInfo::name)) level = child.name;
      std::vector<std::string> inner = ns;
      inner.push_back(level);
      const std::size_t tables_before = found.tables.size();
      walk(location, inner, found);
      if (ns.empty() || found.tables.size() > tables_before) found.namespaces.insert(join(inner, "."));
    }
  }

  std::string name_;
  std::string root_;
  std::shared_ptr<const io::Store> folder_store_;
  Storage storage_;
  mutable Mutex mutex_;
  mutable std::shared_ptr<const Contents> contents_ GUARDED_BY(mutex_);
};

}  // namespace

std::shared_ptr<Catalog> open_warehouse_catalog(std::string name, std::string folder,
                                                std::shared_ptr<const io::Store> folder_store,
                                                Storage storage, IfMissing if_missing) {
  const auto found = in_file("warehouse", folder, [&] { return folder_store->stat(folder); });
  const bool may_be_new = if_missing == IfMissing::create && folder_store->is_remote(folder);
  if (found ? !found->is_folder : !may_be_new) {
    throw Error(ErrorKind::not_found, fmt::format("warehouse {}: no such folder", folder),
                "Check the catalog's `warehouse` property.");
  }
  return std::make_shared<WarehouseCatalog>(std::move(name), std::move(folder), std::move(folder_store),
                                            std::move(storage));
}

}  // namespace icekeel::catalog
