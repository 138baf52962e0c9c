#pragma once

// What `load` and `merge` share: their inputs, and where the rows go.

#include "cli/changing.h"
#include "edit/load/destination.h"
#include "input/feed.h"

namespace icekeel {

/// Where `text` is among `choices`. Throws a usage error if it is not.
std::size_t choice_among(std::string_view flag, const std::string& text,
                         const std::vector<std::string>& choices);

struct IngestFlags {
  std::string table;
  std::vector<std::string> files;
  std::string branch{main_branch};
  std::string bookmark;
  bool takes_changed = false;
  bool skips_copies = false;
  bool takes_copies = false;
  bool evolves = false;

  InputOptions input;
  bool has_no_header = false;

  void declare(Flags& flags);
  InputOptions input_options() const;
  std::vector<InputSource> find_sources(const Session& session) const;
};

struct Ingest {
  Destination destination;
  /// Those that the bookmark has not taken.
  std::vector<InputSource> sources;
  /// With the effects and details that are known before any row is read.
  Intent intent;
};

/// Throws if a commit of the bookmark waits on another branch.
Ingest start_ingest(Session& session, const IngestFlags& flags, Table table, std::vector<InputSource> sources,
                    std::string action);

/// " on the new branch 'audit'", or nothing for main.
std::string on_branch(const Destination& destination);

/// Adds the counts of files to the details.
ExitStatus report_row_change(Session& session, Intent intent, const RowChangeResult& result);

}  // namespace icekeel
