// Preloaded into the program by the crash tests. It numbers the C library's calls on the files of one folder,
// logs them, and makes trouble at one of them. Calls on any other file pass through.
//
//   FAULT_FOLDER   the folder, as a real path
//   FAULT_LOG      a file outside it, which gets a line for each call: its name, its paths and its fault
//   FAULT_KIND     kill, interrupt, terminate, terminate-twice, hang-up, pause, io-error or full-disk
//   FAULT_AT       the call's number, from 1
//   FAULT_AMONG    "changes" to leave calls that only read out of the numbering

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <string>
#include <string_view>

// The kernel's flags, since the C library's header would declare the functions that are defined below.
#include <linux/fcntl.h>

namespace {

enum class Effect : std::uint8_t { reads, changes, takes_space };

std::string setting(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string path_of(int descriptor) {
  std::array<char, 4096> path{};
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  const long length = ::syscall(SYS_readlink, link.c_str(), path.data(), path.size());
  return {path.data(), length < 0 ? 0 : static_cast<std::size_t>(length)};
}

class Faults {
 public:
  /// The error that the call must fail with, or zero.
  int meet(std::string_view call, Effect effect, std::string_view path, std::string_view other) {
    if (folder_.empty() || !path.starts_with(folder_)) return 0;
    const std::scoped_lock lock(mutex_);
    const bool is_now = (effect != Effect::reads || !is_among_changes_) && ++count_ == at_;
    const bool is_full = kind_ == "full-disk" && count_ >= at_ && effect == Effect::takes_space;
    const bool is_hit = kind_ == "full-disk" ? is_full : is_now;
    std::string line;
    for (const std::string_view part : {call, path, other}) (line += part) += '\t';
    (line += is_hit ? kind_ : "") += '\n';
    ::syscall(SYS_write, log_, line.data(), line.size());
    if (!is_hit) return 0;
    if (kind_ == "io-error") return EIO;
    if (is_full) return ENOSPC;
    // To this thread, so that the signal has arrived before the call goes on.
    if (kind_ == "terminate-twice") std::raise(SIGTERM);
    std::raise(kind_ == "interrupt" ? SIGINT
               : kind_ == "hang-up" ? SIGHUP
               : kind_ == "pause"   ? SIGSTOP
               : kind_ == "kill"    ? SIGKILL
                                    : SIGTERM);
    return 0;
  }

 private:
  std::string folder_ = setting("FAULT_FOLDER");
  std::string kind_ = setting("FAULT_KIND");
  long at_ = std::strtol(setting("FAULT_AT").c_str(), nullptr, 10);
  bool is_among_changes_ = setting("FAULT_AMONG") == "changes";
  long log_ =
      ::syscall(SYS_open, setting("FAULT_LOG").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  std::mutex mutex_;
  long count_ = 0;
};

/// Sets errno if the call must fail.
bool fails(std::string_view call, Effect effect, std::string_view path, std::string_view other = {}) {
  static auto* const faults = new Faults;  // Never destroyed: libraries make calls as they are unloaded.
  const int code = faults->meet(call, effect, path, other);
  if (code != 0) errno = code;
  return code != 0;
}

template <typename Result = int, typename... Arguments>
Result real(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(::dlsym(RTLD_NEXT, name))(arguments...);
}

int open_file(const char* path, int flags, std::va_list more) {
  const bool creates = (flags & O_CREAT) != 0;
  const unsigned mode = creates ? va_arg(more, unsigned) : 0;
  if (fails(creates ? "create" : "open", creates ? Effect::takes_space : Effect::reads, path)) return -1;
  return static_cast<int>(::syscall(SYS_open, path, flags, mode));
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,modernize-avoid-variadic-functions)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): these are the C library's functions.
extern "C" {

int open(const char* path, int flags, ...) {
  std::va_list more;
  va_start(more, flags);
  const int descriptor = open_file(path, flags, more);
  va_end(more);
  return descriptor;
}
[[gnu::alias("open")]] int open64(const char* path, int flags, ...);

void* opendir(const char* path) {
  return fails("list", Effect::reads, path) ? nullptr : real<void*>("opendir", path);
}

// The toolchain's C library turns `stat` and `lstat` into these.
int __xstat(int version, const char* path, void* status) {
  return fails("stat", Effect::reads, path) ? -1 : real("__xstat", version, path, status);
}
int __lxstat(int version, const char* path, void* status) {
  return fails("stat", Effect::reads, path) ? -1 : real("__lxstat", version, path, status);
}

int access(const char* path, int mode) noexcept {
  return fails("stat", Effect::reads, path) ? -1 : real("access", path, mode);
}

ssize_t pread(int file, void* into, size_t size, off_t offset) {
  return fails("read", Effect::reads, path_of(file)) ? -1 : ::syscall(SYS_pread64, file, into, size, offset);
}
[[gnu::alias("pread")]] ssize_t pread64(int file, void* into, size_t size, off_t offset);

/// Half is written before any trouble, so that a file can be left torn.
ssize_t write(int file, const void* bytes, size_t size) {
  const auto half = static_cast<long>(size / 2);
  const std::string path = path_of(file);
  if (!path.starts_with(setting("FAULT_FOLDER"))) return ::syscall(SYS_write, file, bytes, size);
  if (const long done = ::syscall(SYS_write, file, bytes, half); done != half) return done;
  if (fails("write", Effect::takes_space, path)) return -1;
  const long rest = ::syscall(SYS_write, file, static_cast<const char*>(bytes) + half, size - half);
  return rest < 0 ? rest : half + rest;
}

ssize_t pwrite64(int file, const void* bytes, size_t size, off_t offset) {
  if (fails("write", Effect::takes_space, path_of(file))) return -1;
  return ::syscall(SYS_pwrite64, file, bytes, size, offset);
}

int fsync(int file) {
  return fails("sync", Effect::changes, path_of(file)) ? -1 : real("fsync", file);
}
int fdatasync(int file) {
  return fails("sync", Effect::changes, path_of(file)) ? -1 : real("fdatasync", file);
}

int mkdir(const char* path, unsigned mode) {
  return fails("mkdir", Effect::takes_space, path) ? -1 : real("mkdir", path, mode);
}
int renameat2(int from_folder, const char* from, int to_folder, const char* to, unsigned flags) noexcept {
  if (fails("rename", Effect::changes, from, to)) return -1;
  return real("renameat2", from_folder, from, to_folder, to, flags);
}
int unlink(const char* path) noexcept {
  return fails("remove", Effect::changes, path) ? -1 : real("unlink", path);
}
int rmdir(const char* path) noexcept {
  return fails("remove", Effect::changes, path) ? -1 : real("rmdir", path);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,modernize-avoid-variadic-functions)
