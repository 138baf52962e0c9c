#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "diagnosis/baseline.h"
#include "diagnosis/diagnosis.h"
#include "terminal/page.h"

namespace icekeel::terminal {

/// The options for rendering a diagnosis.
struct DiagnosisLayout {
  /// The most rows to show of each list.
  std::size_t top = 10;
  std::int64_t now_ms = 0;
};

/// One table, in full. Its findings come last, where the eye is when the output ends.
void render_diagnosis(Page& page, const diagnosis::Diagnosis& diagnosis, const DiagnosisLayout& layout);

/// A row for each table, in the order given, then the findings of the first `top` that have any.
void render_inventory(Page& page, std::span<const diagnosis::Diagnosis> diagnoses, std::size_t top);

/// The severity of the table's worst finding, or "ok".
Span health_of(const diagnosis::Diagnosis& diagnosis);

// The two parts of `render_diagnosis`.
void render_figures(Page& page, const diagnosis::Diagnosis& diagnosis, const DiagnosisLayout& layout);
void render_findings(Page& page, const diagnosis::Diagnosis& diagnosis);
void render_baseline(Page& page, std::span<const diagnosis::Diagnosis> diagnoses,
                     const diagnosis::BaselineComparison& comparison, std::size_t top);

}  // namespace icekeel::terminal
