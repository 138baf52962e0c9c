#pragma once

#include <functional>

#include "repair/step.h"

namespace icekeel {

/// `run_compact`, with a writer that does this to the rows that it is given. For tests of the proof.
StepResult run_sabotaged_compact(const Step& step, const Table& table, const RepairContext& context,
                                 std::function<Batch(const Batch&)> sabotage);

}  // namespace icekeel
