#include "io/draft_file.h"

#include <unistd.h>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/random.h"
#include "io/local_files.h"

namespace icekeel::io {

namespace fs = std::filesystem;

namespace {

/// Whether `file` is in the `data` or `metadata` folder of what looks like an Iceberg table.
bool belongs_to_a_table(const fs::path& file) {
  for (fs::path folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (folder.filename() != "data" && folder.filename() != "metadata") continue;
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(folder.parent_path() / "metadata", absent)) {
      if (entry.path().filename().string().contains(".metadata.json")) return true;
    }
  }
  return false;
}

}  // namespace

template <typename Body>
void DraftFile::writing(Body body) const {
  const auto failure = [&](std::string_view cause) {
    return Error(ErrorKind::io, fmt::format("cannot write {} to {}: {}", contents_, path_, cause),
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

DraftFile::DraftFile(std::string path, std::string contents)
    : path_(std::move(path)), contents_(std::move(contents)) {
  writing([&] {
    if (fs::exists(path_)) {
      // A rename would replace a device or a pipe, and would bypass the file's own permissions.
      if (fs::is_directory(path_)) fail_invalid("it is a folder");
      if (!fs::is_regular_file(path_)) fail_invalid("it is not a regular file");
      if (belongs_to_a_table(fs::canonical(path_))) fail_invalid("the path is a file of an Iceberg table");
      if (::access(path_.c_str(), W_OK) != 0) throw_system_error();
    }
    target_ = fs::weakly_canonical(fs::absolute(path_));
    draft_ = target_.parent_path() / fmt::format(".icekeel-{:016x}.tmp", random_bits());
    file_.emplace(FileDescriptor::create(draft_));
    std::error_code ignored;
    if (fs::exists(target_, ignored)) fs::permissions(draft_, fs::status(target_).permissions(), ignored);
  });
}

DraftFile::~DraftFile() {
  ::unlink(draft_.c_str());
}

void DraftFile::append(std::string_view bytes) {
  check_cancelled();
  writing([&] { file_->append(bytes); });
}

void DraftFile::close() {
  writing([&] {
    file_->sync();
    fs::rename(draft_, target_);
    sync_local_folder(target_.parent_path());
  });
}

}  // namespace icekeel::io
