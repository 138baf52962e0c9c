#include "io/local_permissions.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#include <cerrno>

#include "io/file_descriptor.h"
#include "io/local_files.h"
#include "io/location.h"

namespace icekeel::io {
namespace {

/// Returns the permissions that a folder owned by `group` may have without admitting anyone whom `source`
/// excludes.
mode_t allowed_by(const std::string& source, gid_t group) {
  struct stat status{};
  if (::stat(source.c_str(), &status) != 0) return errno == ENOENT ? ACCESSPERMS : S_IRWXU;
  if (::getxattr(source.c_str(), "system.posix_acl_access", nullptr, 0) > 0) return S_IRWXU;
  const mode_t others = status.st_mode & S_IRWXO;
  return S_IRWXU | others | (status.st_gid == group ? status.st_mode & S_IRWXG : others << 3U);
}

}  // namespace

void make_folder_no_more_open(const std::string& path, const std::set<std::string>& sources) {
  struct stat status{};
  if (::mkdir(path.c_str(), ACCESSPERMS) != 0 && errno != EEXIST) throw_system_error();
  if (::stat(path.c_str(), &status) != 0) throw_system_error();
  mode_t mode = status.st_mode & ALLPERMS;
  std::set<std::string_view> seen;
  for (std::string_view folder : sources) {
    // Common ancestor folders protect both paths equally.
    for (; folder.size() > 1 && !strip_folder(path, folder) && seen.insert(folder).second;
         folder = parent_of(folder))
      mode &= allowed_by(std::string(folder), status.st_gid) | S_ISGID;
  }
  if (mode != (status.st_mode & ALLPERMS) && ::chmod(path.c_str(), mode) != 0) throw_system_error();
  sync_local_folder(std::string(parent_of(path)));
}

}  // namespace icekeel::io
