#pragma once

#include "terminal/page.h"
#include "verify/erase/erasure_report.h"

namespace icekeel {

void render_erasure(Page& page, const ErasureReport& report);

}  // namespace icekeel
