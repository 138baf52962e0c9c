#pragma once

// Finding the files that a user named.

#include <memory>
#include <span>

#include "base/hash.h"
#include "base/next_step.h"
#include "catalog/open.h"
#include "io/store.h"

namespace icekeel::input {

/// The column value given by a Hive-style partition folder, such as "day=2026-01-31".
struct FolderValue {
  std::string name;
  /// Nothing for null.
  std::optional<std::string> text;
  /// The folder was found by a listing, not typed. Only such a folder adds a new column.
  bool is_found = false;
};

/// One input file, or standard input.
struct InputSource {
  /// For messages: as it was typed or listed.
  std::string name;
  /// The canonical location, which is the same for every path to the file. It is "-" for standard input.
  std::string location;
  std::int64_t size_bytes = 0;
  std::int64_t modified_ms = 0;
  std::vector<FolderValue> folder_values;
  /// Null for standard input or a pipe, which has been read into `spooled`.
  std::shared_ptr<const io::Store> store;
  std::shared_ptr<const io::InputFile> spooled;

  std::shared_ptr<const io::InputFile> open() const;
};

/// Calls `body`, and blames any failure on this input.
template <typename Body>
decltype(auto) in_input(std::string_view name, Body&& body) {
  static const std::string next_step = "Fix this file, or leave it out.";
  return in_file("input", name,
                 [&] { return with_next_step(ErrorKind::invalid, next_step, std::forward<Body>(body)); });
}

/// Each argument is a file, a folder, a glob in which `**` crosses folders, or "-". A listing is in order of
/// name, and leaves out names that start with "_" or ".", but for a partition's folder. A file that is named
/// twice comes once. Throws for an argument that matches nothing, unless it is a folder or a glob and
/// `may_be_empty`.
std::vector<InputSource> find_inputs(const catalog::Access& access, std::span<const std::string> arguments,
                                     bool may_be_empty);

/// What lies at an input's `location` now, if anything.
std::optional<io::ObjectInfo> stat_input(const catalog::Access& access, const std::string& location);

/// Returns a hash that is the same in every release, so it may be stored. `also` receives the bytes as they
/// are read.
Hash128 hash_contents(const io::InputFile& file, const std::function<void(std::string_view)>& also = {});

/// What `hash_contents` gave when the file had only so many bytes.
Hash128 hash_start(const io::InputFile& file, std::int64_t size_bytes);

/// Throws if the input's size or modification time has changed since it was found.
void check_unchanged(const InputSource& source);

}  // namespace icekeel::input
