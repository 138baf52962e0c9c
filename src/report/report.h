#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "diagnosis/baseline.h"
#include "plan/plan.h"

namespace icekeel::report {

/// What the HTML report shows.
struct Report {
  /// Worst first.
  std::span<const diagnosis::Diagnosis> diagnoses;
  /// One for each diagnosis.
  std::span<const plan::Plan> plans;
  /// Null without a baseline.
  const diagnosis::BaselineComparison* baseline = nullptr;
  std::span<const table::TableFailure> failures;
  /// The ref that was examined; empty for `main`.
  std::string ref;
  std::int64_t now_ms = 0;
  /// The most rows of each list of partitions or commits. The default falls as the number of tables grows.
  std::optional<std::size_t> rows;
  /// What a `fix` command must repeat.
  Invocation invocation;
};

/// One page that needs no other file and no network.
std::string render_report(const Report& report);

/// The page of `serve`, from two JSON texts. Its script asks the server for the rest.
std::string render_site(std::string_view overview, std::string_view status);

}  // namespace icekeel::report
