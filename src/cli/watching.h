#pragma once

// What `metrics`, `serve` and `--metrics-out` share.

#include "cli/surveying.h"
#include "server/fleet.h"
#include "server/ledger.h"

namespace icekeel {

struct WatchFlags {
  SurveyFlags survey;
  std::string replicas_of;

  void declare(Flags& flags);
  std::vector<TableSource> select(const Session& session) const;
  /// A table that fails is reported on standard error only. The session must outlive the result.
  FleetSettings settings(Session& session) const;
};

/// The file appears whole, so a collector never reads half of it.
void write_metrics_file(const std::string& path, std::string_view text);

/// The tables that the command loaded, as they now are, and what it did to them.
void write_run_metrics(Session& session, Ledger& ledger, const std::string& path);

}  // namespace icekeel
