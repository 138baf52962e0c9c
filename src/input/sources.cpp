#include "input/sources.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <set>

#include "base/bytes.h"
#include "base/cancellation.h"
#include "base/text.h"
#include "base/units.h"
#include "io/http/http.h"
#include "io/location.h"
#include "rows/read/stored_file.h"
#include "rows/scratch_file.h"

namespace icekeel::input {
namespace {

/// Buffers a stream, because an input is read more than once and a pipe cannot be.
InputSource spool_stream(int descriptor, std::string name) {
  const auto file = std::make_shared<rows::ScratchFile>();
  std::string buffer(mib, '\0');
  for (ssize_t count = 0; (count = ::read(descriptor, buffer.data(), buffer.size())) != 0;) {
    if (count < 0 && errno != EINTR) in_input(name, io::throw_system_error);
    if (count > 0) file->append(std::string_view(buffer).substr(0, count));
  }
  return {.name = std::move(name), .location = "-", .size_bytes = file->size(), .spooled = file};
}

std::optional<InputSource> spool_if_stream(const std::string& argument) {
  if (argument == "-") return spool_stream(STDIN_FILENO, "standard input");
  std::error_code unreachable;
  if (!std::filesystem::is_fifo(argument, unreachable)) return std::nullopt;
  const int descriptor = ::open(argument.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) in_input(argument, io::throw_system_error);
  const auto close = [](const int* open) { ::close(*open); };
  const std::unique_ptr<const int, decltype(close)> closes(&descriptor);
  return spool_stream(descriptor, argument);
}

std::vector<FolderValue> folder_values_of(std::string_view path, std::size_t typed_length) {
  std::vector<FolderValue> values;
  std::size_t start = 0;
  for (const std::string& folder : split(io::parent_of(path), '/')) {
    if (const auto equals = folder.find('='); equals != std::string::npos && equals > 0) {
      const std::string text = io::url_unescape(folder.substr(equals + 1));
      values.push_back({io::url_unescape(folder.substr(0, equals)),
                        text == "__HIVE_DEFAULT_PARTITION__" ? std::nullopt : std::optional(text),
                        start >= typed_length});
    }
    start += folder.size() + 1;
  }
  std::ranges::reverse(values);  // The innermost of one name counts.
  return values;
}

class Finder {
 public:
  Finder(std::shared_ptr<const io::Store> store, std::vector<InputSource>& found)
      : store_(std::move(store)), found_(found) {}

  /// False if the argument names neither a file nor a listing.
  bool find(const std::string& argument) {
    const auto object = in_input(argument, [&] { return store_->stat(argument); });
    if (object && !object->is_folder) {
      typed_length_ = argument.size();
      add(argument, *object);
      return true;
    }
    if (!object && !is_glob(argument)) return false;
    const auto slash = object ? argument.size() : argument.rfind('/', argument.find_first_of("*?["));
    const bool is_here = slash == std::string::npos;
    typed_length_ = is_here ? 0 : slash;
    const std::vector<std::string> patterns =
        object ? std::vector<std::string>{"**"} : split(argument.substr(is_here ? 0 : slash + 1), '/');
    walk(is_here ? "" : argument.substr(0, std::max<std::size_t>(slash, 1)), patterns, 0);
    return true;
  }

 private:
  void add(const std::string& path, const io::ObjectInfo& object) {
    found_.push_back({.name = path,
                      .location = store_->resolve(path),
                      .size_bytes = object.size_bytes,
                      .modified_ms = object.modified_ms,
                      .folder_values = folder_values_of(path, typed_length_),
                      .store = store_});
  }

  void walk(const std::string& folder, std::span<const std::string> patterns, int depth) {
    constexpr int max_depth = 64;
    if (depth > max_depth)
      fail_invalid("{} is over {} folders deep; do links make a loop?", folder, max_depth);
    const std::string listed = folder.empty() ? "." : folder;
    for (const io::ObjectInfo& object : in_file("folder", listed, [&] { return store_->list(listed); })) {
      const std::string path = folder.empty() ? object.name : io::child_of(folder, object.name);
      std::span<const std::string> rest = patterns;
      const bool is_partition = object.is_folder && object.name.contains('=');
      const bool is_hidden = (object.name.starts_with('_') && !is_partition) || object.name.starts_with('.');
      if (rest.front() == "**" && object.is_folder && !is_hidden) walk(path, rest, depth + 1);
      if (rest.front() == "**" && rest.size() > 1) rest = rest.subspan(1);
      if ((is_hidden && rest.front()[0] != object.name[0]) || !glob_matches(rest.front(), object.name))
        continue;
      if (!object.is_folder) {
        if (rest.size() == 1) add(path, object);
      } else if (rest.size() > 1) {
        walk(path, rest.subspan(1), depth + 1);
      } else if (patterns.front() != "**") {
        walk(path, std::array<std::string, 1>{"**"}, depth + 1);
      }
    }
  }

  std::shared_ptr<const io::Store> store_;
  std::vector<InputSource>& found_;
  std::size_t typed_length_ = 0;
};

Hash128 hash_pieces(const io::InputFile& file, std::int64_t size,
                    const std::function<void(std::string_view)>& also) {
  constexpr std::int64_t piece_bytes = 4 * mib;
  const io::ByteRange whole{0, size};
  file.will_read({&whole, 1});
  std::string hashes;
  for (std::int64_t at = 0; at < size; at += piece_bytes) {
    check_cancelled();
    const std::string piece = rows::read_range(file, at, std::min(piece_bytes, size - at));
    append(hashes, hash128(piece));
    if (also) also(piece);
  }
  return hash128(hashes);
}

}  // namespace

std::shared_ptr<const io::InputFile> InputSource::open() const {
  return spooled ? spooled : store->open_sized(name, size_bytes);
}

std::vector<InputSource> find_inputs(const catalog::Access& access, std::span<const std::string> arguments,
                                     bool may_be_empty) {
  if (arguments.empty())
    throw Error(ErrorKind::usage, "no FILE is named", "Name files, or - for standard input.");
  std::vector<InputSource> found;
  for (const std::string& argument : arguments) {
    const std::size_t before = found.size();
    if (auto stream = spool_if_stream(argument)) {
      found.push_back(*std::move(stream));
    } else if (!Finder(catalog::typed_location_store(access, argument), found).find(argument)) {
      throw Error(ErrorKind::not_found, fmt::format("input {}: no such file", argument), "Check the path.");
    }
    if (found.size() == before && !may_be_empty) {
      throw Error(ErrorKind::not_found, fmt::format("input {}: it matches no file", argument),
                  "Names that start with _ or . are skipped.");
    }
  }
  std::set<std::string> seen;
  std::erase_if(
      found, [&](const InputSource& source) { return source.store && !seen.insert(source.location).second; });
  return found;
}

std::optional<io::ObjectInfo> stat_input(const catalog::Access& access, const std::string& location) {
  return in_input(location, [&] { return catalog::typed_location_store(access, location)->stat(location); });
}

Hash128 hash_contents(const io::InputFile& file, const std::function<void(std::string_view)>& also) {
  return hash_pieces(file, file.size(), also);
}

Hash128 hash_start(const io::InputFile& file, std::int64_t size_bytes) {
  return hash_pieces(file, size_bytes, {});
}

void check_unchanged(const InputSource& source) {
  if (!source.store) return;
  const auto now = in_input(source.name, [&] { return source.store->stat(source.name); });
  // An object store gives milliseconds in a listing, but only seconds for a HEAD request.
  const std::int64_t tick_ms = source.store->is_remote(source.name) ? second_ms : 1;
  if (now && now->size_bytes == source.size_bytes &&
      now->modified_ms / tick_ms == source.modified_ms / tick_ms)
    return;
  throw Error(ErrorKind::io, fmt::format("input {}: the file changed while it was being read", source.name),
              "Nothing was committed. Run this again once the file is whole.");
}

}  // namespace icekeel::input
