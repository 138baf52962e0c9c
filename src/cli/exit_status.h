#pragma once

#include <cstdint>

#include "maintain/step.h"

namespace icekeel::cli {

/// What the process exits with. Scripts depend on these numbers.
enum class ExitStatus : std::uint8_t {
  done = 0,
  failed = 1,  ///< Wholly, or for some tables.
  wrong_usage = 2,
  problem_found = 3,
  outcome_unknown = 4,         ///< A commit may or may not have been made.
  lost_to_another_writer = 5,  ///< Nothing changed, and it is safe to run again.
};

/// The exit status for a step or a change that ended with `status`.
ExitStatus exit_status(maintain::StepStatus status);
/// The status for an error that ends the whole command.
ExitStatus exit_status(const Error& error);

/// Returns whichever status a script most needs to know about.
ExitStatus worse_of(ExitStatus a, ExitStatus b);

}  // namespace icekeel::cli
