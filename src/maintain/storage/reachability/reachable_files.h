#pragma once

// Full reachability: which files a table uses. Only live entries count, and never a DELETED one.

#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "maintain/storage/reachability/name_set.h"
#include "rows/scan.h"
#include "rows/spool.h"

namespace icekeel::maintain {

/// Gives every spelling of a file one name: across scheme aliases, `--remap`, doubled slashes and linked
/// folders. For one thread at a time.
class RealNames {
 public:
  explicit RealNames(std::shared_ptr<const io::Store> store) : store_(std::move(store)) {}

  std::string of(std::string_view location);

 private:
  std::shared_ptr<const io::Store> store_;
  std::unordered_map<std::string, std::string> folders_;
};

/// Tells the plain files of this machine from links and from missing ones. A folder that is asked about often
/// is listed, which is far quicker than a look at each of its files. For one thread at a time.
class PlainFiles {
 public:
  PlainFiles(std::shared_ptr<const io::Store> store, std::int64_t memory_bytes)
      : store_(std::move(store)), listed_(memory_bytes) {}

  /// Of a name from `RealNames`. False if only a look at it can tell.
  bool has(const std::string& real_name);

 private:
  std::shared_ptr<const io::Store> store_;
  /// By the hash of a folder.
  std::unordered_map<analysis::PathHash, std::int64_t> questions_;
  NameSet listed_;
};

/// The files that some snapshots of one table use. It only grows, and manifests never change, so bringing it
/// up to a newer version reads just what is new. Any read error is thrown, and it must not be used after one.
class ReachableFiles {
 public:
  /// Called before each manifest list or manifest is read, from one thread at a time.
  using BeforeReading = std::function<void(const std::string& location)>;

  ReachableFiles(const table::Table& table, Resources resources, BeforeReading before_reading = {});

  /// Takes in all that this version uses, but for the snapshots in `leaving` and their statistics.
  void follow(const table::Table& table, const std::set<std::int64_t>& leaving = {});
  /// Takes in snapshots of some other version, or of none.
  void include(const table::Table& table, std::span<const Snapshot* const> snapshots);
  void include_file(const std::string& location);

  bool uses(std::string_view location);
  /// Whether a used location that cannot be found has the same last name, so may be this file.
  bool has_lost_namesake(std::string_view location) const;
  bool may_use(std::string_view location) { return uses(location) || has_lost_namesake(location); }

  /// Used locations that cannot be found.
  const rows::Spool& lost() const { return lost_; }
  /// Used locations that are outside the table's own.
  const rows::Spool& outside() const { return outside_; }

  /// The lists, manifests, data and delete files of `snapshots` that are not used, each once. A list's size
  /// is -1.
  void for_each_unused(const table::Table& table, std::span<const Snapshot* const> snapshots,
                       const std::function<void(const io::SizedFile&)>& visit);
  std::vector<io::SizedFile> unused_of(const table::Table& table, std::span<const Snapshot* const> snapshots);

 private:
  /// Visits what `snapshots` use, passing over the lists and manifests in `read`, and adding to it.
  void walk(const table::Table& table, std::span<const Snapshot* const> snapshots,
            std::unordered_set<std::string>& read, const std::function<void(const io::SizedFile&)>& visit);

  std::shared_ptr<const io::Store> store_;
  Resources resources_;
  BeforeReading before_reading_;
  RealNames names_;
  PlainFiles plain_files_;
  std::string home_;

  std::unordered_set<std::string> read_;
  /// A false claim only spares a file.
  NameSet files_;
  /// The last names of the current and logged metadata files. These alone are replaced by each `follow`.
  std::set<std::string, std::less<>> metadata_names_;
  rows::Spool lost_;
  NameSet lost_last_names_;
  rows::Spool outside_;
};

/// The most files that one run may hold a record of, to take them out of storage.
std::size_t max_recorded_files(const Resources& resources);

/// The table's current version. Throws if another table has taken its place, or it has moved.
table::Table reload_same(const table::Table& table);

}  // namespace icekeel::maintain
