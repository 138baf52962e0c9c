#pragma once

#include "cli/flags/flags.h"
#include "engine/ingest/ingest.h"

namespace icekeel::cli {

/// The index of `text` in `choices`. Throws a usage error if it is not there.
std::size_t choice_among(std::string_view flag, const std::string& text,
                         const std::vector<std::string>& choices);

/// The flags that name input files and say how to read them, for `load` and `merge`.
struct IngestFlags {
  engine::IngestRequest request;
  bool skips_copies = false;
  bool takes_copies = false;
  bool has_no_header = false;

  void declare(Flags& flags);
  /// Throws a usage error for flags that do not go together.
  engine::IngestRequest checked() const;
};

}  // namespace icekeel::cli
