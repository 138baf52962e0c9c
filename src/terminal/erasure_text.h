#pragma once

#include "terminal/page.h"
#include "verify/erase/erasure_report.h"

namespace icekeel::terminal {

void render_erasure(Page& page, const verify::ErasureReport& report);

}  // namespace icekeel::terminal
