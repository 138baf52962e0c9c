#include "io/local_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "base/error.h"
#include "base/random.h"
#include "base/units.h"
#include "io/file_descriptor.h"
#include "io/location.h"

namespace icekeel {
namespace {

constexpr std::size_t write_buffer_bytes = 256 * kib;

std::string folder_of(const std::string& path) {
  const std::string_view parent = parent_of(path);
  return parent.empty() ? "." : std::string(parent);
}

/// A new name is durable only once the folder that holds it is synced.
void sync_folder(const std::string& folder) {
  const int number = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (number < 0) throw_system_error();
  // Some network file systems cannot sync a folder, and need not.
  const int code = ::fsync(number) == 0 || errno == EINVAL || errno == ENOTSUP ? 0 : errno;
  ::close(number);
  errno = code;
  if (code != 0) throw_system_error();
}

void make_folders(const std::string& folder) {
  if (::access(folder.c_str(), F_OK) == 0) return;
  const std::string parent = folder_of(folder);
  if (parent != folder) make_folders(parent);
  constexpr mode_t mode = 0777;
  if (::mkdir(folder.c_str(), mode) != 0 && errno != EEXIST) throw_system_error();
  sync_folder(parent);
}

FileDescriptor create_with_folders(const std::string& path) {
  try {
    make_folders(folder_of(path));
    return FileDescriptor::create(path);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::not_found) throw;
    throw Error(ErrorKind::io, "its folder cannot be made", "Check that no part of the path is a file.");
  }
}

class LocalInput final : public InputFile {
 public:
  explicit LocalInput(const std::string& path) : file_(FileDescriptor::open_to_read(path)) {}

  std::int64_t size() const override { return file_.size(); }
  std::int64_t read_at(std::int64_t offset, std::span<char> into) const override {
    return file_.read_at(offset, into);
  }

 private:
  FileDescriptor file_;
};

class LocalOutput final : public OutputFile {
 public:
  explicit LocalOutput(std::string path) : path_(std::move(path)), file_(create_with_folders(path_)) {}

  void append(std::string_view bytes) override {
    if (waiting_.size() + bytes.size() > write_buffer_bytes) flush();
    bytes.size() > write_buffer_bytes ? file_.append(bytes) : void(waiting_ += bytes);
  }

  void close() override {
    flush();
    file_.sync();
    sync_folder(folder_of(path_));
  }

 private:
  void flush() {
    file_.append(waiting_);
    waiting_.clear();
  }

  std::string path_;
  FileDescriptor file_;
  std::string waiting_;
};

bool give_name(const std::string& from, const std::string& to, IfPresent if_present) {
  const unsigned flags = if_present == IfPresent::keep ? RENAME_NOREPLACE : 0;
  if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), flags) == 0) return true;
  // NFS has no exclusive rename, but its links are exclusive. A plain rename would let two writers win.
  if ((errno == EINVAL || errno == ENOSYS) && flags != 0 && ::link(from.c_str(), to.c_str()) == 0)
    return true;
  if (errno == EEXIST) return false;
  throw_system_error();
}

}  // namespace

std::unique_ptr<InputFile> open_local_file(const std::string& path) {
  return std::make_unique<LocalInput>(path);
}

std::unique_ptr<OutputFile> create_local_file(const std::string& path) {
  return std::make_unique<LocalOutput>(path);
}

bool put_local_file(const std::string& path, std::string_view bytes, IfPresent if_present) {
  const std::string folder = folder_of(path);
  const std::string temporary = child_of(folder, "." + random_uuid() + ".tmp");
  const auto remove = [](const std::string* name) { ::unlink(name->c_str()); };
  const std::unique_ptr<const std::string, decltype(remove)> removes_temporary(&temporary);
  FileDescriptor file = create_with_folders(temporary);
  file.append(bytes);
  file.sync();
  if (!give_name(temporary, path, if_present)) return false;
  sync_folder(folder);
  return true;
}

}  // namespace icekeel
