#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace icekeel::io {

/// An open local file. Failures are thrown as Errors without the path.
class FileDescriptor {
 public:
  /// Refuses anything but a regular file, without blocking on a pipe.
  static FileDescriptor open_to_read(const std::string& path);
  /// Fails if the file exists.
  static FileDescriptor create(const std::string& path);

  FileDescriptor(FileDescriptor&& other) noexcept
      : number_(std::exchange(other.number_, -1)), size_(other.size_) {}
  FileDescriptor& operator=(FileDescriptor&&) = delete;
  ~FileDescriptor();

  /// The size when the file was opened, plus what has been appended since.
  std::int64_t size() const { return size_; }
  /// Returns fewer than `length` bytes at the end of the file. Thread-safe.
  std::string read_at(std::int64_t offset, std::int64_t length) const;
  /// Reads into a buffer, and returns the number of bytes read.
  std::int64_t read_at(std::int64_t offset, std::span<char> into) const;
  void append(std::string_view bytes);
  /// Starts writing the appended bytes to disk without waiting, so that a later `sync` has less to do.
  void start_sync() const;
  /// Returns once what was appended is on the disk.
  void sync() const;

 private:
  explicit FileDescriptor(int number) : number_(number) {}

  int number_;
  std::int64_t size_ = 0;
};

/// Throws the Error that `errno` stands for.
[[noreturn]] void throw_system_error();

}  // namespace icekeel::io
