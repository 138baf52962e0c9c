#pragma once

#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "base/mutex.h"
#include "table/table.h"

namespace icekeel::table {

/// The uncommitted files that one operation has written. The destructor deletes them, unless a commit may
/// refer to them. This is the only deletion outside the repairs. Thread-safe.
class NewFiles {
 public:
  explicit NewFiles(const Table& table);
  ~NewFiles();
  NewFiles(const NewFiles&) = delete;
  NewFiles& operator=(const NewFiles&) = delete;

  /// A location that was never used, by the table's `write.data.path` and object storage settings.
  /// `ending` is such as ".parquet" or "-deletes.puffin".
  std::string data_location(const PartitionSpec& spec, std::string_view partition, std::string_view ending);
  /// Returns a new location for a file that belongs to no single partition.
  std::string data_location(std::string_view ending);
  /// Under `write.metadata.path`, or the table's `metadata` folder.
  std::string metadata_location(std::string_view name) const;

  /// Files that are created from now on get this key, unless it is empty or one has been given before.
  void keep_encryption(const io::KmsKey& key);
  /// Like `keep_encryption`, with the key of a file that the new files replace.
  void keep_encryption_of(const std::string& location);

  /// A non-empty `key` overrides the one from `keep_encryption`.
  std::unique_ptr<io::OutputFile> create(const std::string& location, io::KmsKey key = {});
  /// Creates, writes and closes.
  void write(const std::string& location, std::string_view bytes);

  /// Deletes one file now, such as the manifest list of a failed attempt. A file that this object did not
  /// create is left alone.
  void discard(const std::string& location);
  /// Keeps every file, because a commit refers to them or may do so.
  void keep_all();

 private:
  std::shared_ptr<const io::Store> store_;
  std::string data_folder_;
  std::string metadata_folder_;
  bool hashes_paths_;
  bool names_partitions_;
  std::string operation_id_;

  Mutex mutex_;
  std::int64_t locations_given_ GUARDED_BY(mutex_) = 0;
  std::set<std::string> created_ GUARDED_BY(mutex_);
  io::KmsKey kms_key_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::table
