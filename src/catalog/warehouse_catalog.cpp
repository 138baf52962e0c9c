#include "catalog/warehouse_catalog.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "catalog/table_folder.h"
#include "io/location.h"

namespace icekeel {
namespace {

constexpr std::size_t max_namespace_levels = 5;

/// Hidden folders and those of Hive-style partitions hold no tables, and can be legion.
bool may_hold_tables(const ObjectInfo& object) {
  return object.is_folder && !object.name.starts_with('.') && !object.name.contains('=');
}

class WarehouseCatalog final : public Catalog {
 public:
  WarehouseCatalog(std::string name, std::string root, std::shared_ptr<const Store> folder_store,
                   std::shared_ptr<const Store> file_store, Events events)
      : name_(std::move(name)),
        root_(std::move(root)),
        folder_store_(std::move(folder_store)),
        file_store_(std::move(file_store)),
        events_(std::move(events)) {
    if (const auto root_folder = in_file("warehouse", root_, [&] { return folder_store_->stat(root_); });
        !root_folder || !root_folder->is_folder) {
      throw Error(ErrorKind::not_found, fmt::format("warehouse {}: no such folder", root_),
                  "Check the catalog's `warehouse` property.");
    }
  }

  std::string name() const override { return name_; }
  std::shared_ptr<const Store> store() const override { return file_store_; }
  std::vector<std::string> list_namespaces() const override {
    return {std::from_range, contents().namespaces};
  }
  std::vector<TableId> list_tables() const override {
    return {std::from_range, std::views::keys(contents().tables)};
  }
  bool has_table(const TableId& id) const override { return find_folder(id).has_value(); }

  MetadataFile load_table(const TableId& id) const override {
    const auto folder = find_folder(id);
    if (!folder) throw_no_such_table(*this, to_string(id));
    return load_table_folder(*folder_store_, *folder, events_);
  }

 private:
  struct Contents {
    std::set<std::string> namespaces;
    std::map<TableId, std::string> tables;
  };

  /// Looks where the name points before it walks the whole warehouse.
  std::optional<std::string> find_folder(const TableId& id) const {
    std::string folder = root_;
    for (const std::string& level : id.space) folder = child_of(folder, level);
    folder = child_of(folder, id.name);
    if (!id.name.empty() && holds_table(folder)) return folder;
    const auto found = contents().tables.find(id);
    return found == contents().tables.end() ? std::nullopt : std::optional(found->second);
  }

  /// A folder that cannot be read counts, so that loading it reports why.
  bool holds_table(const std::string& folder) const {
    try {
      return is_table_folder(*folder_store_, folder);
    } catch (const Error&) {
      return true;
    }
  }

  const Contents& contents() const {
    std::call_once(walked_, [&] { walk(root_, {}); });
    return contents_;
  }

  void walk(const std::string& folder, const std::vector<std::string>& space) const {
    const auto children = in_file("folder", folder, [&] { return folder_store_->list(folder); });
    for (const ObjectInfo& child : children | std::views::filter(may_hold_tables)) {
      const std::string location = child_of(folder, child.name);
      if (holds_table(location)) {
        contents_.tables.emplace(TableId{space, child.name}, location);
        continue;
      }
      // A link is followed only from the top, so that a loop of links cannot multiply the walk.
      if (space.size() == max_namespace_levels || (child.is_link && !space.empty())) continue;
      std::string level =
          child.name.ends_with(".db") ? child.name.substr(0, child.name.size() - 3) : child.name;
      if (std::ranges::contains(children, level, &ObjectInfo::name)) level = child.name;
      std::vector<std::string> inner = space;
      inner.push_back(level);
      const std::size_t tables_before = contents_.tables.size();
      walk(location, inner);
      if (space.empty() || contents_.tables.size() > tables_before)
        contents_.namespaces.insert(join(inner, "."));
    }
  }

  std::string name_;
  std::string root_;
  std::shared_ptr<const Store> folder_store_;
  std::shared_ptr<const Store> file_store_;
  Events events_;
  mutable std::once_flag walked_;
  mutable Contents contents_;
};

}  // namespace

std::shared_ptr<Catalog> open_warehouse_catalog(std::string name, std::string folder,
                                                std::shared_ptr<const Store> folder_store,
                                                std::shared_ptr<const Store> file_store,
                                                const Events& events) {
  return std::make_shared<WarehouseCatalog>(std::move(name), std::move(folder), std::move(folder_store),
                                            std::move(file_store), events);
}

}  // namespace icekeel
