#pragma once

#include "terminal/page.h"
#include "verify/access/access.h"

namespace icekeel::terminal {

void render_access(Page& page, const verify::TableAccess& access);

}  // namespace icekeel::terminal
