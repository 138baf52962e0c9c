#pragma once

#include <memory>
#include <string>

namespace icekeel::io {

/// An exclusive lock on a local file, which the system releases if the process dies. The file is made for the
/// purpose, and removed with the lock.
class FileLock {
 public:
  /// Returns null if the lock is already held.
  static std::unique_ptr<FileLock> try_lock(const std::string& path);

  FileLock(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  /// Returns false if someone has deleted the file, since another process can then create and lock a new one.
  bool is_held() const;

 private:
  std::string path_;
  int descriptor_;
};

}  // namespace icekeel::io
