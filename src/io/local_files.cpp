#include "io/local_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>

#include "base/error.h"
#include "base/units.h"
#include "io/file_descriptor.h"
#include "io/location.h"
#include "io/temporary_name.h"
#include "io/unwritten_error.h"

namespace icekeel::io {
namespace {

constexpr std::size_t write_buffer_bytes = 256 * kib;
constexpr std::int64_t write_behind_bytes = 16 * mib;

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
    throw Error(ErrorKind::io, "the file's folder cannot be created",
                "Check that no part of the path is a file.");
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
    if (file_.size() - syncing_bytes_ < write_behind_bytes) return;
    file_.start_sync();
    syncing_bytes_ = file_.size();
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
  std::int64_t syncing_bytes_ = 0;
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

/// Returns 0, or the error's number.
int rename_unless_taken(const std::string& from, const std::string& to) {
  if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return 0;
  if (errno != EINVAL && errno != ENOSYS) return errno;
  return ::link(from.c_str(), to.c_str()) == 0 && ::unlink(from.c_str()) == 0 ? 0 : errno;
}

/// Keeps the permissions, and the modification time, by which orphans are judged.
MoveOutcome copy_and_remove(const std::string& from, const std::string& to) {
  struct stat status{};
  if (::lstat(from.c_str(), &status) != 0) {
    if (errno == ENOENT) return MoveOutcome::missing;
    throw_system_error();
  }
  const std::string temporary = child_of(folder_of(to), temporary_name());
  const auto remove = [](const std::string* name) { ::unlink(name->c_str()); };
  const std::unique_ptr<const std::string, decltype(remove)> removes_temporary(&temporary);
  const auto source = FileDescriptor::open_to_read(from);
  FileDescriptor copy = FileDescriptor::create(temporary);
  // Only a privileged user can change a file's owner. For other users, the group's permissions would apply to
  // a different group.
  const bool has_owner = ::chown(temporary.c_str(), status.st_uid, status.st_gid) == 0;
  const mode_t group = has_owner ? S_IRWXG : (status.st_mode & S_IRWXO) << 3U;
  if (::chmod(temporary.c_str(), status.st_mode & (S_IRWXU | group | S_IRWXO)) != 0 && errno != EPERM)
    throw_system_error();
  constexpr std::int64_t piece_bytes = 4 * mib;
  for (std::int64_t at = 0; at < source.size(); at += piece_bytes)
    copy.append(source.read_at(at, std::min(piece_bytes, source.size() - at)));
  if (copy.size() != source.size()) throw Error(ErrorKind::io, "the file changed while it was being copied");
  const std::array times = {status.st_atim, status.st_mtim};
  if (::utimensat(AT_FDCWD, temporary.c_str(), times.data(), 0) != 0) throw_system_error();
  copy.sync();
  if (!give_name(temporary, to, IfPresent::keep)) return MoveOutcome::taken;
  sync_folder(folder_of(to));
  if (::unlink(from.c_str()) != 0 && errno != ENOENT) throw_system_error();
  return MoveOutcome::moved;
}

}  // namespace

MoveOutcome move_local_file(const std::string& from, const std::string& to) {
  int code = rename_unless_taken(from, to);
  if (code == ENOENT) {
    if (struct stat status{}; ::lstat(from.c_str(), &status) != 0 && errno == ENOENT)
      return MoveOutcome::missing;
    make_folders(folder_of(to));
    code = rename_unless_taken(from, to);
  }
  if (code == 0) return MoveOutcome::moved;
  if (code == EEXIST) return MoveOutcome::taken;
  if (code == EXDEV) return copy_and_remove(from, to);
  errno = code;
  throw_system_error();
}

void sync_local_folder(const std::string& folder) {
  if (::access(folder.c_str(), F_OK) == 0) sync_folder(folder);
}

std::unique_ptr<InputFile> open_local_file(const std::string& path) {
  return std::make_unique<LocalInput>(path);
}

std::unique_ptr<OutputFile> create_local_file(const std::string& path) {
  return std::make_unique<LocalOutput>(path);
}

bool put_local_file(const std::string& path, std::string_view bytes, IfPresent if_present) {
  const std::string folder = folder_of(path);
  const std::string temporary = child_of(folder, temporary_name());
  const auto remove = [](const std::string* name) { ::unlink(name->c_str()); };
  const std::unique_ptr<const std::string, decltype(remove)> removes_temporary(&temporary);
  try {
    FileDescriptor file = create_with_folders(temporary);
    file.append(bytes);
    file.sync();
  } catch (const Error& error) {
    throw UnwrittenError(error);
  }
  if (!give_name(temporary, path, if_present)) return false;
  sync_folder(folder);
  return true;
}

}  // namespace icekeel::io
