#include "report/report_file.h"

#include <unistd.h>

#include <system_error>

#include "base/error.h"
#include "base/random.h"
#include "io/file_descriptor.h"

namespace icekeel {
namespace {

namespace fs = std::filesystem;

/// A new file beside `target`, so that renaming it is atomic. It is removed unless it was renamed.
class Draft {
 public:
  explicit Draft(const fs::path& target)
      : path_(target.parent_path() / fmt::format(".icekeel-{:016x}.tmp", random_bits())),
        file_(FileDescriptor::create(path_)) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { ::unlink(path_.c_str()); }

  void publish(std::string_view bytes, const fs::path& target) {
    if (fs::exists(target)) fs::permissions(path_, fs::status(target).permissions());
    file_.append(bytes);
    file_.sync();
    fs::rename(path_, target);
  }

 private:
  fs::path path_;
  FileDescriptor file_;
};

template <typename Body>
void writing(std::string_view path, Body body) {
  const auto failure = [&](std::string_view cause) {
    return Error(ErrorKind::io, fmt::format("cannot write the report to {}: {}", path, cause),
                 "Name a local file, in a folder that exists and that you may write to.");
  };
  try {
    body();
  } catch (const fs::filesystem_error& error) {
    throw failure(error.code().message());
  } catch (const Error& error) {
    throw failure(error.kind() == ErrorKind::not_found ? "no such folder" : error.what());
  }
}

}  // namespace

ReportFile::ReportFile(std::string path) : path_(std::move(path)) {
  writing(path_, [&] {
    if (fs::exists(path_)) {
      // Renaming would replace a device or a pipe, and would pass over a file's own permissions.
      if (fs::is_directory(path_)) fail_invalid("it is a folder");
      if (!fs::is_regular_file(path_)) fail_invalid("it is not a regular file");
      if (::access(path_.c_str(), W_OK) != 0) throw_system_error();
    }
    target_ = fs::weakly_canonical(fs::absolute(path_));
    const Draft trial(target_);
  });
}

void ReportFile::write(std::string_view page) const {
  writing(path_, [&] { Draft(target_).publish(page, target_); });
}

}  // namespace icekeel
