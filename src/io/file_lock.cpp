#include "io/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "io/file_descriptor.h"

namespace icekeel::io {

std::unique_ptr<FileLock> FileLock::try_lock(const std::string& path) {
  while (true) {
    int descriptor = ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, DEFFILEMODE);
    // Another user's killed process may have left the file. Only NFS needs a lock file to be writable.
    if (descriptor < 0 && errno == EACCES && ::access(path.c_str(), R_OK) == 0)
      descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (descriptor < 0) throw_system_error();
    if (::flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
      const int code = errno;
      ::close(descriptor);
      if (code == EWOULDBLOCK) return nullptr;
      errno = code;
      throw_system_error();
    }
    // The last holder may have removed the file between our opening and our locking it.
    if (auto lock = std::make_unique<FileLock>(path, descriptor); lock->is_held()) return lock;
  }
}

FileLock::~FileLock() {
  if (is_held()) ::unlink(path_.c_str());
  ::close(descriptor_);
}

bool FileLock::is_held() const {
  struct stat locked{};
  struct stat named{};
  return ::fstat(descriptor_, &locked) == 0 && ::stat(path_.c_str(), &named) == 0 &&
         locked.st_ino == named.st_ino && locked.st_dev == named.st_dev;
}

}  // namespace icekeel::io
