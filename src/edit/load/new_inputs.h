#pragma once

// Separates the inputs that a bookmark has already loaded from the new ones.

#include "edit/load/bookmark.h"
#include "input/sources.h"

namespace icekeel::edit {

/// What to do with already loaded contents under a new name, when the file was copied rather than renamed.
enum class Copies : std::uint8_t { refuse, skip, take };

/// The options and callbacks that decide which inputs are new.
struct InputChoice {
  bool loads_changed = false;
  Copies copies = Copies::refuse;
  /// Files without rows may be identical without being copies.
  std::function<bool(const input::InputSource&)> has_rows;
  /// A changelog's rows name their commits, so an identical file is certainly a repeat.
  std::function<bool(const input::InputSource&)> names_its_commits;
  /// Returns what is at a location now.
  std::function<std::optional<io::ObjectInfo>(const std::string& location)> look_at;
};

/// The inputs that a run must load.
struct NewInputs {
  std::vector<input::InputSource> sources;
  /// The records for the bookmark entry of the commit that loads these inputs.
  std::vector<LoadedInput> records;
  std::int64_t skipped = 0;
  /// Some entry of the bookmark has gained a name.
  bool has_new_names = false;
};

LoadedInput record_of(const input::InputSource& source);

/// Returns the `sources` that are not in any entry for which `counts` is true. A renamed file gets its new
/// name in its entry, and so does a copy that is skipped. Throws if it cannot tell whether a file holds new
/// rows.
NewInputs choose_new_inputs(Bookmark& bookmark, const std::vector<bool>& counts,
                            std::vector<input::InputSource> sources, const InputChoice& choice,
                            Workers& workers);

}  // namespace icekeel::edit
