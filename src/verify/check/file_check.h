#pragma once

// Checks one data or delete file against its manifest entry.

#include <optional>

#include "rows/scan.h"
#include "verify/check/problem.h"

namespace icekeel::verify {

/// Whether an error proves that a file is damaged. A failing store or an unsupported format does not.
inline bool shows_damage(const Error& error) {
  return error.kind() == ErrorKind::not_found || error.kind() == ErrorKind::invalid;
}

/// Checks that the file exists and has the right size. Only a file of the wrong size is opened.
std::optional<Problem> check_presence(const table::Table& table, const ContentFile& file);

/// Reads every row of a file that exists. `placed` must include its column statistics.
std::optional<Problem> check_contents(const table::Table& table, const PartitionSpec& spec,
                                      const table::PlacedFile& placed, const Resources& resources);

}  // namespace icekeel::verify
