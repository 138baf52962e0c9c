#pragma once

#include "layout/advice.h"
#include "layout/forecast/search.h"

namespace icekeel::layout {

/// Draws the files of the partition that is read most, over the two columns that matter most to the trial.
Picture draw_files(const Model& model, const Trial& trial, const analysis::TableAnalysis& analysis);

}  // namespace icekeel::layout
