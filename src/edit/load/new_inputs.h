#pragma once

// Telling the inputs that a bookmark has taken from those that it has not.

#include "edit/load/bookmark.h"
#include "input/sources.h"

namespace icekeel::edit {

/// What to do with known contents under a new name, where that is no rename.
enum class Copies : std::uint8_t { refuse, skip, take };

struct InputChoice {
  bool takes_changed = false;
  Copies copies = Copies::refuse;
  /// Files without rows may all be alike.
  std::function<bool(const input::InputSource&)> has_rows;
  /// What lies at a location now.
  std::function<std::optional<io::ObjectInfo>(const std::string& location)> look_at;
};

struct NewInputs {
  std::vector<input::InputSource> sources;
  /// For the entry of the commit that takes them.
  std::vector<TakenInput> records;
  std::int64_t skipped = 0;
  /// Some entry of the bookmark has gained a name.
  bool has_new_names = false;
};

TakenInput record_of(const input::InputSource& source);

/// Those of `sources` that the entries which count have not taken. A renamed file gets its new name in its
/// entry, and so does a copy that is skipped. Throws for a file that may or may not hold new rows.
NewInputs choose_new_inputs(Bookmark& bookmark, const std::vector<bool>& counts,
                            std::vector<input::InputSource> sources, const InputChoice& choice,
                            Workers& workers);

}  // namespace icekeel::edit
