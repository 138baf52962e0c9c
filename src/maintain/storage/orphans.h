#pragma once

#include <string>
#include <vector>

#include "maintain/step.h"
#include "table/quarantine/record.h"
#include "table/tally.h"

namespace icekeel::maintain {

struct Orphans {
  std::vector<table::RecordedFile> files;
  /// Unused too, but younger than the step allows.
  table::Tally recent;
  /// Unused too, but a stopped streaming job may yet commit them.
  table::Tally pending;
  /// Those that no Iceberg writer would have made, and the first thousand of them.
  table::Tally foreign;
  std::vector<table::RecordedFile> foreign_files;
  /// Orphans beyond what one run has the memory for.
  std::int64_t left_for_later = 0;

  std::int64_t bytes() const;
};

Json files_json(const std::vector<table::RecordedFile>& files);
/// The keys of a step's JSON, and the sentences, that tell of the files that are left.
Json spared_json(const Orphans& orphans);
std::vector<std::string> spared_notes(const Orphans& orphans);

/// What `run_orphans` would remove now. It changes nothing, and throws where that would refuse.
Orphans find_orphans(const plan::Step& step, const table::Table& table, const RepairContext& context);

}  // namespace icekeel::maintain
