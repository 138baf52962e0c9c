#pragma once

// Full reachability: which files a table uses. Only live entries count, and never a DELETED one.

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/hash.h"
#include "rows/scan.h"

namespace icekeel {

/// Gives every spelling of a file one name: across scheme aliases, `--remap`, doubled slashes and linked
/// folders. For one thread at a time.
class RealNames {
 public:
  explicit RealNames(std::shared_ptr<const Store> store) : store_(std::move(store)) {}

  std::string of(std::string_view location);

 private:
  std::shared_ptr<const Store> store_;
  std::unordered_map<std::string, std::string> folders_;
};

/// The files that some snapshots of one table use. It only grows, and manifests never change, so bringing it
/// up to a newer version reads just what is new. Any read error is thrown, and it must not be used after one.
class Reach {
 public:
  /// Called before each manifest list or manifest is read, from one thread at a time.
  using BeforeReading = std::function<void(const std::string& location)>;

  Reach(const Table& table, RowResources resources, BeforeReading before_reading = {});

  /// Takes in all that this version uses, but for the snapshots in `leaving` and their statistics.
  void follow(const Table& table, const std::set<std::int64_t>& leaving = {});
  /// Takes in snapshots of some other version, or of none.
  void include(const Table& table, std::span<const Snapshot* const> snapshots);
  void include_file(const std::string& location);

  bool uses(std::string_view location);
  /// A used location that cannot be found and has the same last name, so may be this file; or null.
  const std::string* lost_namesake(std::string_view location) const;
  bool may_use(std::string_view location) { return uses(location) || lost_namesake(location) != nullptr; }

  /// Used locations that cannot be found, by last name.
  const std::multimap<std::string, std::string, std::less<>>& lost() const { return lost_; }
  /// Used locations that are outside the table's own, by last name.
  const std::multimap<std::string, std::string, std::less<>>& outside() const { return outside_; }

  /// The lists, manifests, data and delete files of `snapshots` that are not used, each once. A list's size
  /// is -1.
  std::vector<SizedFile> unused_of(const Table& table, std::span<const Snapshot* const> snapshots);

 private:
  struct ByLowBits {
    std::size_t operator()(const Hash128& hash) const { return hash.low; }
  };
  using Hashes = std::unordered_set<Hash128, ByLowBits>;

  /// Visits what `snapshots` use, passing over the lists and manifests in `read`, and adding to it.
  void walk(const Table& table, std::span<const Snapshot* const> snapshots,
            std::unordered_set<std::string>& read, const std::function<void(const SizedFile&)>& visit);

  std::shared_ptr<const Store> store_;
  RowResources resources_;
  BeforeReading before_reading_;
  RealNames names_;
  std::string home_;

  std::unordered_set<std::string> read_;
  Hashes files_;
  /// The last names of the current and logged metadata files. These alone are replaced by each `follow`.
  std::set<std::string, std::less<>> metadata_names_;
  std::multimap<std::string, std::string, std::less<>> lost_;
  std::multimap<std::string, std::string, std::less<>> outside_;
};

/// The table's current version. Throws if another table has taken its place, or it has moved.
Table reload_same(const Table& table);

}  // namespace icekeel
