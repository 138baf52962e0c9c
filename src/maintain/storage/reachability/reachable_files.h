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

/// Gives each file one canonical name, across scheme aliases, `--remap`, doubled slashes and linked folders.
/// Not thread-safe.
class RealNames {
 public:
  explicit RealNames(std::shared_ptr<const io::Store> store) : store_(std::move(store)) {}

  std::string of(std::string_view location);

 private:
  std::shared_ptr<const io::Store> store_;
  std::unordered_map<std::string, std::string> folders_;
};

/// Tells regular local files from symbolic links and missing files. A folder that is queried often is listed,
/// which is far quicker than a stat of each file. Not thread-safe.
class PlainFiles {
 public:
  PlainFiles(std::shared_ptr<const io::Store> store, std::int64_t memory_bytes)
      : store_(std::move(store)), listed_(memory_bytes) {}

  /// Takes a name from `RealNames`. False means that only a stat can tell.
  bool has(const std::string& real_name);

 private:
  std::shared_ptr<const io::Store> store_;
  /// The number of queries, keyed by the hash of the folder.
  std::unordered_map<analysis::PathHash, std::int64_t> questions_;
  NameSet listed_;
};

/// The files that some snapshots of one table reference. The set only grows, and manifests are immutable, so
/// updating it to a newer version reads only what is new. Read errors are thrown, and the set must not be
/// used after one.
class ReachableFiles {
 public:
  /// Called before each manifest list or manifest is read, from one thread at a time.
  using BeforeReading = std::function<void(const std::string& location)>;

  ReachableFiles(const table::Table& table, Resources resources, BeforeReading before_reading = {});

  /// Adds every file that this version uses, except for the snapshots in `leaving` and their statistics
  /// files.
  void follow(const table::Table& table, const std::set<std::int64_t>& leaving = {});
  /// Adds the files of these snapshots, which need not be in any version of the table.
  void include(const table::Table& table, std::span<const Snapshot* const> snapshots);
  void include_file(const std::string& location);

  bool uses(std::string_view location);
  /// Whether a referenced location that cannot be found has the same file name, and so may be this file.
  bool has_missing_file_of_same_name(std::string_view location) const;
  bool may_use(std::string_view location) {
    return uses(location) || has_missing_file_of_same_name(location);
  }

  /// Referenced locations that cannot be found.
  const rows::Spool& lost() const { return lost_; }
  /// Referenced locations that are outside the table's location.
  const rows::Spool& outside() const { return outside_; }

  /// Visits, once each, the manifest lists, manifests, data and delete files of `snapshots` that are not in
  /// the set. A manifest list's size is -1.
  void for_each_unused(const table::Table& table, std::span<const Snapshot* const> snapshots,
                       const std::function<void(const io::SizedFile&)>& visit);
  std::vector<io::SizedFile> unused_of(const table::Table& table, std::span<const Snapshot* const> snapshots);

 private:
  /// Visits the files of `snapshots`. It skips the manifest lists and manifests in `read`, and adds the
  /// others to it.
  void walk(const table::Table& table, std::span<const Snapshot* const> snapshots,
            std::unordered_set<std::string>& read, const std::function<void(const io::SizedFile&)>& visit);

  std::shared_ptr<const io::Store> store_;
  Resources resources_;
  BeforeReading before_reading_;
  RealNames names_;
  PlainFiles plain_files_;
  std::string home_;

  std::unordered_set<std::string> read_;
  /// A hash collision can only keep an extra file.
  NameSet files_;
  /// The file names of the current and logged metadata files. Unlike the other sets, each `follow` replaces
  /// this one.
  std::set<std::string, std::less<>> metadata_names_;
  rows::Spool lost_;
  NameSet lost_last_names_;
  rows::Spool outside_;
};

/// The most files that one run can record for removal within its memory limit.
std::size_t max_recorded_files(const Resources& resources);

/// Loads the table's current version. Throws if the table was replaced by another, or its location has
/// changed.
table::Table reload_same(const table::Table& table);

}  // namespace icekeel::maintain
