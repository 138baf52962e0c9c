#pragma once

// What `lab` and `demo` share: running a spec, and saying what each step did.

#include "base/json/json.h"
#include "cli/command.h"
#include "lab/run.h"

namespace icekeel::cli {

/// Checks the spec, and then, unless it is a dry run, makes the catalog if need be and runs it. Prints a line
/// for each step, or adds it to `steps` for the JSON. A failure on the way is reported to `session`.
void run_spec(Session& session, const lab::LabSpec& spec, const catalog::Access& access, bool replaces,
              Json& steps);

/// The value of `--scale`; 1 if it is empty.
double parse_scale(const std::string& text);

}  // namespace icekeel::cli
