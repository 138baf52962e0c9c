#pragma once

#include <string>
#include <vector>

#include "cli/session.h"
#include "table/select.h"

namespace icekeel::cli {

/// The flags that choose tables and thresholds, for `doctor`, `plan` and the repairs.
struct AnalysisFlags {
  std::vector<std::string> tables;
  std::vector<std::string> excluded;
  std::vector<std::string> thresholds;
  std::string at;
  std::string branch;

  /// Declares every flag except `--at` and `--branch`.
  void declare(Flags& flags,
               const std::string& tables_help =
                   "db.table, a glob such as 'db.*', or the path of a table's folder or metadata file. "
                   "Default: the whole catalog");
  void declare_branch(Flags& flags);
  policy::AnalysisOptions options(std::int64_t now_ms = 0) const;
  std::vector<table::TableSource> select(const Session& session) const;
};

}  // namespace icekeel::cli
