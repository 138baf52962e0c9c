#include "edit/load/bookmark.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/text.h"
#include "edit/journal/lineage.h"
#include "edit/load/bookmark_files.h"
#include "format/table_properties.h"

namespace icekeel::edit {

std::string write_inputs(std::span<const LoadedInput> inputs) {
  std::string contents;
  for (const LoadedInput& input : inputs) {
    append_counted(contents, input.location);
    append(contents, input.size_bytes);
    append(contents, input.modified_ms);
    append_counted(contents, parse_hex(input.hash).value_or(""));
  }
  return contents;
}

std::vector<LoadedInput> parse_inputs(std::string_view contents) {
  std::vector<LoadedInput> inputs;
  for (ByteReader reader(contents); !reader.at_end();) {
    inputs.push_back({std::string(reader.take_text()), reader.take<std::int64_t>(),
                      reader.take<std::int64_t>(), to_hex(reader.take_text())});
  }
  return inputs;
}

std::vector<std::string> bookmark_names(const TableMetadata& table) {
  std::vector<std::string> names = journal_keys(table.properties, table_property::bookmark_prefix);
  for (std::string& name : names) name.erase(0, table_property::bookmark_prefix.size());
  return names;
}

Bookmark empty_bookmark(const TableMetadata& table, const std::string& name) {
  const auto is_plain = [](unsigned char c) {
    return c < 0x80 && (std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.');
  };
  if (name.empty() || name.size() > 200 || name.starts_with('.') || !std::ranges::all_of(name, is_plain)) {
    throw Error(ErrorKind::usage, fmt::format("'{}' cannot name a bookmark", name),
                "Use letters, digits, '_', '-' and '.'.");
  }
  const std::string key = std::string(table_property::bookmark_prefix) + name;
  return {name, {key, std::string(find_property(table.properties, key).value_or(""))}};
}

Bookmark read_bookmark(const table::Table& table, const std::string& name) {
  Bookmark bookmark = empty_bookmark(table.metadata, name);
  const Properties& properties = table.metadata.properties;
  try {
    if (stored_version(properties, bookmark.journal.key) != 1)
      return {name, read_journal(properties, bookmark.journal.key)};
    bookmark.journal.entries = read_bookmark_files(table, bookmark.journal.stored);
    read_undone(properties, bookmark.journal);
    return bookmark;
  } catch (Error& error) {
    error.add_context(fmt::format("the bookmark '{}'", name));
    if (error.kind() == ErrorKind::invalid || error.kind() == ErrorKind::not_found) {
      error.set_next_step(
          fmt::format("Name every file whose rows the table has: icekeel bookmark set {} {} FILE...",
                      shell_quote(table.name.text), name));
    }
    throw;
  }
}

void check_no_entry_waits(const table::Table& table, const std::string& branch, const Bookmark& bookmark) {
  const std::vector<bool> own = entries_on(table, branch, bookmark.journal);
  if (!std::ranges::contains(own, false)) return;
  for (const auto& [name, ref] : table.metadata.refs) {
    if (!ref.is_branch) continue;
    const std::vector<bool> other = entries_on(table, name, bookmark.journal);
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (own[i] || !other[i]) continue;
      throw Error(ErrorKind::invalid,
                  fmt::format("the bookmark '{}' is ahead of this branch: its snapshot {} is on '{}'",
                              bookmark.name, bookmark.journal.entries[i].snapshot_id, name),
                  name == main_branch
                      ? "Bring this branch up to main with `icekeel ref fast-forward`, or use a new one."
                      : "Publish that branch with `icekeel ref fast-forward` or `cherry-pick`, or give it up "
                        "with `icekeel ref drop`.");
    }
  }
}

table::CommitResult replace_bookmark(const table::Table& table, const Bookmark& bookmark,
                                     const Resources& resources) {
  const auto propose = [&](const table::Table& current, std::int64_t) -> table::Proposal {
    const Properties& stored = current.metadata.properties;
    if (find_property(stored, bookmark.journal.key).value_or("") != bookmark.journal.stored)
      return {.conflict = fmt::format("another writer moved the bookmark '{}'", bookmark.name)};
    Journal journal = bookmark.journal;
    note_undone(current, journal);
    Properties properties = stored;
    put_journal(properties, journal);
    table::Proposal proposal{property_updates(stored, properties)};
    // A REST catalog cannot assert a property's value. It can assert the branch heads, which any load moves.
    for (const auto& [name, ref] : current.metadata.refs) {
      if (ref.is_branch && properties != stored) proposal.updates.emplace_back(SetSnapshotRef{name, ref});
    }
    return proposal;
  };
  return table::commit_updates(table, propose, resources);
}

}  // namespace icekeel::edit
