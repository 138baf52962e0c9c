#pragma once

// What a load and a merge share: their input files, their bookmark, and the target branch.

#include "edit/load/destination.h"
#include "edit/load/new_inputs.h"
#include "engine/changes/change.h"
#include "input/feed.h"

namespace icekeel::engine {

/// Files whose rows are to go into a table.
struct IngestRequest {
  std::string table;
  /// Paths, URIs, folders or globs; "-" is standard input.
  std::vector<std::string> files;
  input::InputOptions input;
  std::string branch{main_branch};
  /// If set, only the files that are not in this bookmark are loaded, and the same commit records them.
  std::string bookmark;
  /// A file in the bookmark is loaded again if its contents have changed.
  bool loads_changed = false;
  /// What to do with a file whose contents the bookmark has under another name.
  edit::Copies copies = edit::Copies::refuse;
  /// Columns that the table lacks are added to it.
  bool evolves = false;
};

/// A load or a merge that knows its table and its files, and has read no row yet.
struct Ingest {
  edit::Destination destination;
  /// The files that the bookmark has not recorded as loaded.
  std::vector<input::InputSource> sources;
  ChangeSummary summary;
};

/// Whether `name` is a name that the catalog does not have yet, and not a path.
bool is_missing_table(const Engine& engine, const std::string& name);

/// Resolves the request's input files. Call it only once, since it consumes standard input.
std::vector<input::InputSource> find_sources(const Engine& engine, const IngestRequest& request);

/// Throws if a commit of the bookmark waits on another branch.
Ingest start_ingest(const Engine& engine, const IngestRequest& request, table::Table table,
                    std::vector<input::InputSource> sources, std::string action);

/// Whether every input has the columns of `icekeel changes`, and the table has none of them.
bool is_changelog(const input::Feed& feed, const std::vector<Field>& table_columns);

/// " on the new branch 'audit'", or nothing for main.
std::string on_branch(const edit::Destination& destination);

}  // namespace icekeel::engine
