#include "io/file_descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/error.h"

namespace icekeel::io {
namespace {

int open_path(const std::string& path, int flags) {
  if (path.contains('\0')) fail_invalid("the path holds a NUL byte");
  constexpr mode_t mode = 0666;
  const int number = ::open(path.c_str(), flags | O_CLOEXEC, mode);
  if (number < 0) throw_system_error();
  return number;
}

}  // namespace

void throw_system_error() {
  const int code = errno;
  if (code == ENOENT || code == ENOTDIR) throw Error(ErrorKind::not_found, "no such file");
  throw Error(ErrorKind::io, std::generic_category().message(code),
              code == EACCES   ? "Run icekeel as a user who has access to it."
              : code == ENOSPC ? "Free some space on that disk."
                               : "");
}

FileDescriptor FileDescriptor::open_to_read(const std::string& path) {
  FileDescriptor file(open_path(path, O_RDONLY | O_NONBLOCK));
  struct stat status{};
  if (::fstat(file.number_, &status) != 0) throw_system_error();
  if (!S_ISREG(status.st_mode)) fail_invalid("not a regular file");
  file.size_ = status.st_size;
  return file;
}

FileDescriptor FileDescriptor::create(const std::string& path) {
  return FileDescriptor(open_path(path, O_WRONLY | O_CREAT | O_EXCL));
}

FileDescriptor::~FileDescriptor() {
  if (number_ >= 0) ::close(number_);
}

std::string FileDescriptor::read_at(std::int64_t offset, std::int64_t length) const {
  std::string bytes;
  bytes.resize_and_overwrite(length, [](char*, std::size_t size) { return size; });
  bytes.resize(read_at(offset, std::span(bytes)));
  return bytes;
}

std::int64_t FileDescriptor::read_at(std::int64_t offset, std::span<char> into) const {
  const std::int64_t length = std::ssize(into);
  std::int64_t done = 0;
  while (done < length) {
    const ssize_t count = ::pread(number_, into.data() + done, length - done, offset + done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw_system_error();
    if (count > 0) done += count;
  }
  return done;
}

void FileDescriptor::start_sync() const {
  ::sync_file_range(number_, 0, 0, SYNC_FILE_RANGE_WRITE);  // A hint; `sync` reports any failure.
}

void FileDescriptor::sync() const {
  if (::fdatasync(number_) != 0) throw_system_error();
}

void FileDescriptor::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(number_, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_system_error();
    bytes.remove_prefix(count);
    size_ += count;
  }
}

}  // namespace icekeel::io
