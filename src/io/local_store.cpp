#include "io/local_store.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <functional>

#include "base/error.h"
#include "base/units.h"
#include "io/file_descriptor.h"
#include "io/local_files.h"
#include "io/location.h"

namespace icekeel::io {
namespace {

std::string path_of(std::string_view location) {
  // The system would cut the name there, and so act on another file.
  if (location.contains('\0')) fail_invalid("the location holds a NUL character");
  if (auto path = local_path(location)) return *std::move(path);
  throw Error(ErrorKind::usage,
              fmt::format("the location must be a file on this machine, not on {}://", scheme_of(location)));
}

bool is_absent(int code) {
  return code == ENOENT || code == ENOTDIR || code == ELOOP || code == ENAMETOOLONG;
}

void for_each_in_folder(const std::string& path, const std::function<void(const dirent&)>& visit) {
  const auto close = [](DIR* open) { ::closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> stream(::opendir(path.c_str()));
  if (!stream && is_absent(errno)) return;
  if (!stream) throw_system_error();
  errno = 0;
  for (const dirent* entry = nullptr; (entry = ::readdir(stream.get())) != nullptr; errno = 0) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") visit(*entry);
  }
  if (errno != 0) throw_system_error();
}

class LocalStore final : public Store {
 public:
  std::string read(std::string_view location, std::int64_t max_bytes) const override {
    const auto file = FileDescriptor::open_to_read(path_of(location));
    if (file.size() > max_bytes) {
      fail_invalid("the file's size, {}, is over the limit of {}", format_bytes(file.size()),
                   format_bytes(max_bytes));
    }
    return file.read_at(0, file.size());
  }

  std::optional<ObjectInfo> stat(std::string_view location) const override {
    struct stat status{};
    const std::string path = path_of(location);
    const bool exists = ::lstat(path.c_str(), &status) == 0;
    const bool is_link = exists && S_ISLNK(status.st_mode);
    if (!exists || (is_link && ::stat(path.c_str(), &status) != 0)) {
      if (is_absent(errno)) return std::nullopt;
      throw_system_error();
    }
    return ObjectInfo{
        .name = std::string(base_name(location)),
        .is_folder = S_ISDIR(status.st_mode),
        .is_link = is_link,
        .size_bytes = status.st_size,
        .modified_ms = (status.st_mtim.tv_sec * second_ms) + (status.st_mtim.tv_nsec / 1'000'000)};
  }

  std::vector<ObjectInfo> list(std::string_view folder) const override {
    const std::string path = path_of(folder);
    std::vector<ObjectInfo> objects;
    for_each_in_folder(path, [&](const dirent& entry) {
      if (auto object = stat(child_of(path, entry.d_name))) objects.push_back(*std::move(object));
    });
    std::ranges::sort(objects, {}, &ObjectInfo::name);
    return objects;
  }

  std::optional<std::vector<ObjectInfo>> list_names(std::string_view folder) const override {
    const std::string path = path_of(folder);
    std::vector<ObjectInfo> objects;
    for_each_in_folder(path, [&](const dirent& entry) {
      if (entry.d_type == DT_REG || entry.d_type == DT_DIR) {
        objects.push_back({.name = entry.d_name, .is_folder = entry.d_type == DT_DIR});
      } else if (auto object = stat(child_of(path, entry.d_name))) {
        objects.push_back(*std::move(object));
      }
    });
    return objects;
  }

  std::string fingerprint(std::string_view location) const override {
    struct stat status{};
    const auto path = local_path(location);
    if (!path || ::stat(path->c_str(), &status) != 0) return "absent";
    // The change time, unlike the modification time, cannot be set back.
    return fmt::format("{}:{}:{}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                       status.st_ctim.tv_nsec);
  }

  std::unique_ptr<InputFile> open(std::string_view location) const override {
    return open_local_file(path_of(location));
  }
  std::unique_ptr<OutputFile> create(std::string_view location) const override {
    return create_local_file(path_of(location));
  }
  bool put_if_absent(std::string_view location, std::string_view bytes) const override {
    return put_local_file(path_of(location), bytes, IfPresent::keep);
  }
  void put(std::string_view location, std::string_view bytes) const override {
    put_local_file(path_of(location), bytes, IfPresent::replace);
  }
  void remove(std::string_view location) const override {
    if (::unlink(path_of(location).c_str()) != 0 && errno != ENOENT) throw_system_error();
  }
  MoveOutcome move(std::string_view from, std::string_view to) const override {
    return move_local_file(path_of(from), path_of(to));
  }
  void sync(std::string_view folder) const override { sync_local_folder(path_of(folder)); }
  void remove_empty_folder(std::string_view folder) const override { ::rmdir(path_of(folder).c_str()); }

  std::string resolve(std::string_view location) const override {
    const auto path = local_path(location);
    if (!path) return comparable(location);
    std::error_code failure;
    std::filesystem::path real = std::filesystem::absolute(*path, failure);
    if (!failure) real = std::filesystem::weakly_canonical(real, failure);
    if (failure) throw Error(ErrorKind::io, failure.message());
    return (real.has_filename() ? real : real.parent_path()).string();
  }
};

}  // namespace

std::shared_ptr<const Store> make_local_store() {
  return std::make_shared<LocalStore>();
}

}  // namespace icekeel::io
