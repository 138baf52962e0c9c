#pragma once

#include "base/json.h"
#include "cli/session.h"
#include "table/table.h"

namespace icekeel {

/// For `delete --erase`: what still holds the rows, and the commands that would remove them.
Json remnants_json(Session& session, const Table& table, const std::string& where);
std::string remnants_text(const Screen& screen, const Json& remnants);

}  // namespace icekeel
