#pragma once

#include <string>
#include <vector>

#include "repair/step.h"
#include "repair/storage/record.h"
#include "table/tally.h"

namespace icekeel {

struct Orphans {
  std::vector<RecordedFile> files;
  /// Unused too, but younger than the step allows.
  Tally recent;
  /// Orphans beyond what one run has the memory for.
  std::int64_t left_for_later = 0;

  std::int64_t bytes() const;
};

/// What `run_orphans` would remove now. It changes nothing, and throws where that would refuse.
Orphans find_orphans(const Step& step, const Table& table, const RepairContext& context);

}  // namespace icekeel
