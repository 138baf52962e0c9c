#include "cli/exit_status.h"

#include <algorithm>
#include <array>

namespace icekeel::cli {

ExitStatus exit_status(maintain::StepStatus status) {
  switch (status) {
    case maintain::StepStatus::planned:
    case maintain::StepStatus::done:
    case maintain::StepStatus::skipped: return ExitStatus::done;
    case maintain::StepStatus::conflict: return ExitStatus::lost_to_another_writer;
    case maintain::StepStatus::failed: return ExitStatus::failed;
    case maintain::StepStatus::unknown: return ExitStatus::outcome_unknown;
  }
  std::unreachable();
}

ExitStatus exit_status(const Error& error) {
  return error.kind() == ErrorKind::usage ? ExitStatus::wrong_usage : ExitStatus::failed;
}

ExitStatus worse_of(ExitStatus a, ExitStatus b) {
  using enum ExitStatus;
  static constexpr std::array order = {done,   problem_found, lost_to_another_writer,
                                       failed, wrong_usage,   outcome_unknown};
  return std::ranges::find(order, a) < std::ranges::find(order, b) ? b : a;
}

}  // namespace icekeel::cli
