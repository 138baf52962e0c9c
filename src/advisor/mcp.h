#pragma once

// The Model Context Protocol: its stateless revision, and the earlier ones that start with `initialize`.

#include <string>
#include <string_view>

#include "advisor/tools.h"

namespace icekeel::advisor {

constexpr std::size_t max_mcp_message_bytes = mib;

/// The reply to one line of JSON-RPC. Null for a notification.
Json answer_mcp(Toolbox& toolbox, std::string_view line, std::string_view program_version);

}  // namespace icekeel::advisor
