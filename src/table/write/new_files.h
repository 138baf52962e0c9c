#pragma once

#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "base/mutex.h"
#include "table/table.h"

namespace icekeel::table {

/// The files that one operation has written and no commit names yet. They are removed when it ends, unless
/// a commit may have taken them. This is the only deletion outside the repairs. Safe from many threads.
class NewFiles {
 public:
  explicit NewFiles(const Table& table);
  ~NewFiles();
  NewFiles(const NewFiles&) = delete;
  NewFiles& operator=(const NewFiles&) = delete;

  /// A location that was never used, by the table's `write.data.path` and object storage settings.
  /// `ending` is such as ".parquet" or "-deletes.puffin".
  std::string data_location(const PartitionSpec& spec, std::string_view partition, std::string_view ending);
  /// The same for a file that belongs to no one partition.
  std::string data_location(std::string_view ending);
  /// Under `write.metadata.path`, or the table's `metadata` folder.
  std::string metadata_location(std::string_view name) const;

  /// Files that are created from now on get this key, unless it is empty or one has been given before.
  void keep_encryption(const io::KmsKey& key);
  /// The same with the key of a file that they replace.
  void keep_encryption_of(const std::string& location);

  /// A `key` that is not empty beats that of `keep_encryption`.
  std::unique_ptr<io::OutputFile> create(const std::string& location, io::KmsKey key = {});
  /// Creates, writes and closes.
  void write(const std::string& location, std::string_view bytes);

  /// Removes one now, such as the manifest list of a lost attempt. A file that is not ours is left alone.
  void discard(const std::string& location);
  /// A commit names them, or may.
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
