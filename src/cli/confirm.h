#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cli/session.h"

namespace icekeel::cli {

/// Whether there is a person to ask.
bool can_ask();
/// Shows `preamble` and asks, on standard error, which leaves standard output to the result.
bool ask_to_go_ahead(Session& session, const std::string& preamble);

/// The text that shows what a command is about to do.
using Preview = std::function<std::string(const terminal::Screen&)>;

/// Whether the command may go ahead: never in a dry run, always with --yes, and otherwise if a person
/// confirms. The preview comes before the question; if there is no question, it is still printed, unless the
/// output is JSON. A refusal is reported as a failure of `table`. After a yes, the session defers interrupts.
bool confirm(Session& session, const Preview& preview, const std::optional<table::TableName>& table = {});

}  // namespace icekeel::cli
