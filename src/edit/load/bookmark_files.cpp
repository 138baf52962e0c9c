#include "edit/load/bookmark_files.h"

#include "base/json/access.h"
#include "base/json/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "edit/load/bookmark.h"
#include "io/location.h"

namespace icekeel::edit {
namespace {

template <typename Read>
auto read_bookmark_json(std::string_view text, Read read) {
  return with_json_errors("the file is not a bookmark", [&] { return read(parse_bounded_json(text)); });
}

BookmarkFile read_bookmark_file(const table::Table& table, const std::string& name) {
  if (name.contains('/')) fail_invalid("'{}' is not the name of a bookmark's file", name);
  const std::string location =
      io::child_of(io::child_of(table.metadata.location, "_icekeel/bookmarks"), name);
  return in_file("bookmark file", location,
                 [&] { return parse_bookmark_file(table.store->read(location, limits::file_bytes)); });
}

}  // namespace

BookmarkFile parse_bookmark_file(std::string_view text) {
  return read_bookmark_json(text, [](const Json& json) {
    BookmarkFile file{.earlier = json.at("earlier").get<std::vector<std::string>>()};
    for (const Json& commit : json.at("commits")) {
      const auto id = parse_integer(commit.at("snapshot_id").get<std::string>());
      if (!id) fail_invalid("the file is not a bookmark: a snapshot id is no number");
      std::vector<LoadedInput> inputs;
      for (const Json& input : commit.at("inputs"))
        inputs.push_back(
            {input.at("location"), input.at("size_bytes"), input.at("modified_ms"), input.at("hash")});
      file.entries.push_back({.snapshot_id = *id,
                              .timestamp_ms = commit.at("timestamp_ms").get<std::int64_t>(),
                              .contents = write_inputs(inputs),
                              .is_undone = commit.value("rewound", false)});
    }
    if (file.entries.empty()) fail_invalid("the file is not a bookmark: it has no commits");
    return file;
  });
}

std::vector<JournalEntry> read_bookmark_files(const table::Table& table, std::string_view property) {
  const BookmarkFile last = read_bookmark_file(table, read_bookmark_json(property, [](const Json& json) {
                                                 return json.at("file").get<std::string>();
                                               }));
  std::vector<JournalEntry> entries;
  for (const std::string& name : last.earlier) entries.append_range(read_bookmark_file(table, name).entries);
  entries.append_range(last.entries);
  for (JournalEntry& entry : entries) {
    if (const Snapshot* snapshot = table.metadata.find_snapshot(entry.snapshot_id))
      entry.sequence_number = snapshot->sequence_number;
  }
  return entries;
}

}  // namespace icekeel::edit
