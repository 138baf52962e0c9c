#pragma once

#include <optional>
#include <span>
#include <string>

#include "diagnosis/baseline.h"
#include "engine/diagnose.h"
#include "layout/advice.h"

namespace icekeel::cli {

/// The HTML report that `doctor`, `layout` or `demo` is asked for.
struct ReportFile {
  /// Empty for none.
  std::string path;
  /// The most rows of each list. The default depends on the number of tables.
  std::optional<std::size_t> rows;

  /// Throws if the path cannot be written, so that a long analysis is not wasted.
  void check() const;
  /// `baseline` may be null.
  void write(const engine::Engine& engine, const engine::Diagnoses& diagnoses,
             const diagnosis::BaselineComparison* baseline, const policy::AnalysisOptions& options) const;
  void write(std::span<const layout::Advice> advice) const;
};

}  // namespace icekeel::cli
