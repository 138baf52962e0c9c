#include "edit/load/bookmark.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/json.h"
#include "base/random.h"
#include "base/text.h"
#include "edit/publish.h"
#include "format/limits.h"
#include "io/location.h"

namespace icekeel {
namespace {

std::string property_key(const std::string& name) {
  return std::string(bookmark_property_prefix) + name;
}

bool is_plain_name(std::string_view name) {
  const auto is_plain = [](unsigned char c) {
    return c < 0x80 && (std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.');
  };
  return !name.empty() && name.size() <= 200 && !name.starts_with('.') && std::ranges::all_of(name, is_plain);
}

template <typename Read>
auto read_versioned(std::string_view text, Read read) {
  const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > limits::nesting_depth) fail_invalid("it is nested too deep");
    return true;
  };
  try {
    const Json json = Json::parse(text, limit_depth);
    if (json.at("version") > bookmark_version)
      throw Error(ErrorKind::unsupported, "a later release of icekeel wrote it", "Use that release.");
    return read(json);
  } catch (const Json::exception& error) {
    fail_invalid("it is not a bookmark: {}", error.what());
  }
}

std::string part_location(const TableMetadata& table, std::string_view part) {
  if (!is_plain_name(part)) fail_invalid("'{}' is not the name of a bookmark's file", part);
  return child_of(child_of(table.location, bookmark_folder), part);
}

BookmarkPart read_part(const Table& table, const std::string& name) {
  const std::string location = part_location(table.metadata, name);
  BookmarkPart part = in_file("bookmark file", location, [&] {
    return parse_bookmark_part(table.store->read(location, limits::file_bytes));
  });
  part.name = name;
  return part;
}

std::pair<std::string, SetProperties> write_part(const Table& table, const std::string& name,
                                                 const BookmarkPart& part, NewFiles& files) {
  Json commits = Json::array();
  for (const BookmarkCommit& commit : part.commits) {
    Json inputs = Json::array();
    for (const TakenInput& input : commit.inputs) {
      if (!is_utf8(input.location))
        fail_invalid("{} cannot be bookmarked, since its name is not UTF-8", input.location);
      inputs.push_back({{"location", input.location},
                        {"size_bytes", input.size_bytes},
                        {"modified_ms", input.modified_ms},
                        {"hash", input.hash}});
    }
    commits.push_back({{"snapshot_id", std::to_string(commit.snapshot_id)},
                       {"timestamp_ms", commit.timestamp_ms},
                       {"inputs", std::move(inputs)}});
    if (commit.is_rewound) commits.back()["rewound"] = true;
  }
  const std::string file = fmt::format("{}-{}.json", name.substr(0, 100), random_uuid());
  const std::string location = part_location(table.metadata, file);
  files.write(
      location,
      to_text({{"version", bookmark_version}, {"earlier", part.earlier}, {"commits", std::move(commits)}}));
  const Json pointer = {{"version", bookmark_version},
                        {"file", file},
                        {"snapshot_id", std::to_string(part.commits.back().snapshot_id)}};
  return {location, {{{property_key(name), to_text(pointer)}}}};
}

std::size_t count_inputs(const BookmarkPart& part) {
  std::size_t count = 0;
  for (const BookmarkCommit& commit : part.commits) count += commit.inputs.size() + 1;
  return count;
}

/// A branch's history, followed through earlier metadata files where snapshots have expired.
class Lineage {
 public:
  Lineage(const Table& table, const Snapshot* head)
      : table_(table), logged_(table.metadata.metadata_log.size()) {
    if (head != nullptr) next_ = head->id;
    follow(table.metadata);
  }

  /// Whether it has the snapshot, or a cherry-pick of it.
  bool has(std::int64_t id) const { return ids_.contains(id) || next_ == id; }
  /// Whether all that was committed to it since this time is known.
  bool reaches(std::int64_t timestamp_ms) const { return !next_ || oldest_ms_ < timestamp_ms; }

  /// Reads on until it is known whether it has the commit, or there is nothing more to read.
  void look_for(const BookmarkCommit& commit) {
    while (!has(commit.snapshot_id) && !reaches(commit.timestamp_ms) && go_further()) {
    }
  }

 private:
  bool go_further() {
    if (logged_ == 0 || !next_) return false;
    try {
      follow(read_metadata_file(*table_.store, table_.metadata.metadata_log[--logged_].file).metadata);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::not_found) throw;
    }
    return true;
  }

  void follow(const TableMetadata& metadata) {
    for (const Snapshot* snapshot = nullptr; (snapshot = metadata.find_snapshot(next_)) != nullptr;) {
      next_ = ids_.insert(snapshot->id).second ? snapshot->parent_id : std::nullopt;
      oldest_ms_ = snapshot->timestamp_ms;
      ids_.insert_range(picked_from(metadata, *snapshot));
    }
  }

  const Table& table_;
  std::size_t logged_;
  std::set<std::int64_t> ids_;
  std::optional<std::int64_t> next_;
  std::int64_t oldest_ms_ = 0;
};

}  // namespace

BookmarkPart parse_bookmark_part(std::string_view text) {
  return read_versioned(text, [](const Json& json) {
    BookmarkPart part{.earlier = json.at("earlier").get<std::vector<std::string>>()};
    for (const Json& stored : json.at("commits")) {
      const auto id = parse_integer(stored.at("snapshot_id").get<std::string>());
      if (!id) fail_invalid("it is not a bookmark: a snapshot id is no number");
      BookmarkCommit& commit = part.commits.emplace_back(*id, stored.at("timestamp_ms").get<std::int64_t>());
      commit.is_rewound = stored.value("rewound", false);
      for (const Json& input : stored.at("inputs"))
        commit.inputs.push_back(
            {input.at("location"), input.at("size_bytes"), input.at("modified_ms"), input.at("hash")});
    }
    if (part.commits.empty()) fail_invalid("it is not a bookmark: it has no commits");
    return part;
  });
}

std::vector<BookmarkCommit> Bookmark::commits() const {
  std::vector<BookmarkCommit> all;
  for (const BookmarkPart& part : parts) all.append_range(part.commits);
  std::erase_if(all, std::mem_fn(&BookmarkCommit::is_rewound));
  return all;
}

std::vector<std::string> bookmark_names(const TableMetadata& table) {
  std::vector<std::string> names;
  for (const std::string& key : std::views::keys(table.properties)) {
    if (key.starts_with(bookmark_property_prefix))
      names.push_back(key.substr(bookmark_property_prefix.size()));
  }
  return names;
}

Bookmark read_bookmark(const Table& table, const std::string& name) {
  if (!is_plain_name(name))
    throw Error(ErrorKind::usage, fmt::format("'{}' cannot name a bookmark", name),
                "Use letters, digits, '_', '-' and '.'.");
  Bookmark bookmark{name,
                    std::string(find_property(table.metadata.properties, property_key(name)).value_or(""))};
  if (bookmark.property.empty()) return bookmark;
  try {
    BookmarkPart last = read_part(table, read_versioned(bookmark.property, [](const Json& json) {
                                    return json.at("file").get<std::string>();
                                  }));
    for (const std::string& earlier : last.earlier) bookmark.parts.push_back(read_part(table, earlier));
    bookmark.parts.push_back(std::move(last));
    return bookmark;
  } catch (Error& error) {
    error.add_context(fmt::format("the bookmark '{}'", name));
    if (error.next_step().empty())
      error.set_next_step(
          "Restore the file. `icekeel bookmark reset` forgets the bookmark, so all inputs are loaded again.");
    throw;
  }
}

BookmarkDrift find_drift(const Table& table, const Snapshot* head, const Bookmark& bookmark) {
  if (bookmark.parts.empty()) return {};
  Lineage lineage(table, head);
  // Any forgotten commit may be back. Of those that count, the last is undone if any is.
  bool has_asked_last = false;
  for (const BookmarkPart& part : std::views::reverse(bookmark.parts)) {
    for (const BookmarkCommit& commit : std::views::reverse(part.commits)) {
      if (commit.is_rewound || !std::exchange(has_asked_last, true)) lineage.look_for(commit);
    }
  }
  BookmarkDrift drift;
  for (const BookmarkPart& part : bookmark.parts) {
    for (const BookmarkCommit& commit : part.commits) {
      if (lineage.has(commit.snapshot_id)) {
        if (commit.is_rewound) drift.returned.push_back(commit.snapshot_id);
      } else if (!commit.is_rewound && lineage.reaches(commit.timestamp_ms)) {
        drift.undone.push_back(commit.snapshot_id);
      }
    }
  }
  return drift;
}

void check_no_branch_has(const Table& table, const std::vector<std::int64_t>& undone,
                         const Bookmark& bookmark) {
  for (const auto& [name, ref] : table.metadata.refs) {
    const Lineage lineage(table, table.metadata.find_snapshot(ref.snapshot_id));
    const auto held = std::ranges::find_if(undone, [&](std::int64_t id) { return lineage.has(id); });
    if (!ref.is_branch || held == undone.end()) continue;
    throw Error(
        ErrorKind::invalid,
        fmt::format("the bookmark '{}' is ahead of this branch: its snapshot {} is on '{}'", bookmark.name,
                    *held, name),
        name == main_branch
            ? "Bring this branch up to main with `icekeel ref fast-forward`, or use a new one."
            : "Publish that branch with `icekeel ref fast-forward` or `cherry-pick`. To give it up, drop it "
              "with `icekeel ref drop`, and then run `icekeel bookmark rewind`.");
  }
}

NewInputs choose_new_inputs(const Bookmark& bookmark, std::vector<InputSource> sources, bool takes_changed,
                            Workers& workers) {
  std::multimap<std::string_view, const TakenInput*> taken;
  for (const BookmarkPart& part : bookmark.parts) {
    for (const BookmarkCommit& commit : part.commits) {
      if (commit.is_rewound) continue;
      for (const TakenInput& input : commit.inputs) taken.emplace(input.location, &input);
    }
  }
  const auto record_if_new = [&](std::size_t i) -> std::optional<TakenInput> {
    const InputSource& source = sources[i];
    const auto [first, end] = taken.equal_range(source.location);
    const auto earlier = std::ranges::subrange(first, end) | std::views::values;
    const auto is_untouched = [&](const TakenInput* input) {
      return source.store && input->size_bytes == source.size_bytes &&
             input->modified_ms == source.modified_ms;
    };
    // An empty file may be one that its writer has only begun.
    if (source.size_bytes == 0 || std::ranges::any_of(earlier, is_untouched)) return std::nullopt;
    const std::string hash = in_input(source.name, [&] { return to_hex(hash_contents(*source.open())); });
    if (std::ranges::contains(earlier, hash, &TakenInput::hash)) return std::nullopt;
    if (!earlier.empty() && source.store && !takes_changed) {
      throw Error(
          ErrorKind::invalid,
          fmt::format("input {}: it has changed since the bookmark '{}' took it", source.name, bookmark.name),
          "If all its rows are new, pass --take-changed. If it has only grown, put the new rows in a file of "
          "their own.");
    }
    return TakenInput{source.location, source.size_bytes, source.modified_ms, hash};
  };
  NewInputs chosen;
  workers.map_in_order(sources.size(), record_if_new, [&](std::size_t i, std::optional<TakenInput> record) {
    chosen.skipped += record ? 0 : 1;
    if (!record) return;
    chosen.sources.push_back(std::move(sources[i]));
    chosen.records.push_back(*std::move(record));
  });
  return chosen;
}

std::optional<std::string> find_bookmark_conflict(const Table& current, const Snapshot* head,
                                                  const Bookmark& bookmark) {
  if (find_property(current.metadata.properties, property_key(bookmark.name)).value_or("") !=
      bookmark.property)
    return fmt::format("another writer moved the bookmark '{}'", bookmark.name);
  if (find_drift(current, head, bookmark) == BookmarkDrift()) return std::nullopt;
  return fmt::format("the table was rolled back past the bookmark '{}'", bookmark.name);
}

std::pair<std::string, SetProperties> advance_bookmark(const Table& table, const Bookmark& bookmark,
                                                       BookmarkCommit commit, NewFiles& files) {
  // A part takes in those before it that are not twice its size. So there are few to read, and an input is
  // written only a few times however many loads follow it.
  BookmarkPart part{.commits = {std::move(commit)}};
  std::span<const BookmarkPart> earlier = bookmark.parts;
  for (; !earlier.empty() && count_inputs(earlier.back()) < 2 * count_inputs(part);
       earlier = earlier.first(earlier.size() - 1))
    part.commits.insert_range(part.commits.begin(), earlier.back().commits);
  for (const BookmarkPart& kept : earlier) part.earlier.push_back(kept.name);
  return write_part(table, bookmark.name, part, files);
}

CommitResult replace_bookmark(const Table& table, const std::string& name, std::vector<BookmarkCommit> kept,
                              const CommitContext& context) {
  const std::string key = property_key(name);
  NewFiles files(table);
  const TableUpdate update = kept.empty()
                                 ? TableUpdate(RemoveProperties{{key}})
                                 : write_part(table, name, {.commits = std::move(kept)}, files).second;
  const auto propose = [&](const Table& current, std::int64_t) -> Proposal {
    if (find_property(current.metadata.properties, key) == find_property(table.metadata.properties, key))
      return {{update}};
    return {.conflict = fmt::format("another writer moved the bookmark '{}'", name)};
  };
  CommitResult result = commit_updates(table, propose, context);
  if (result.outcome != CommitOutcome::rejected) files.keep_all();
  return result;
}

}  // namespace icekeel
