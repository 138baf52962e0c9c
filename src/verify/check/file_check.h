#pragma once

// Holding one data or delete file against its manifest entry.

#include <optional>

#include "rows/scan.h"
#include "verify/check/problem.h"

namespace icekeel::verify {

/// Whether a failure shows that a file is damaged. A store that fails, or a format that we do not know, shows
/// nothing of the kind.
inline bool shows_damage(const Error& error) {
  return error.kind() == ErrorKind::not_found || error.kind() == ErrorKind::invalid;
}

/// Whether it is there, and of the right size. Only a file of the wrong size is opened.
std::optional<Problem> check_presence(const table::Table& table, const ContentFile& file);

/// Reads every row of a file that is there. `placed` has its details.
std::optional<Problem> check_contents(const table::Table& table, const PartitionSpec& spec,
                                      const table::PlacedFile& placed, const Resources& resources);

}  // namespace icekeel::verify
