#pragma once

#include "diagnosis/knowledge/knowledge.h"
#include "terminal/page.h"

namespace icekeel {

void render_practice(Page& page, const Practice& practice);
/// Without its properties and thresholds.
void render_practice_briefly(Page& page, const Practice& practice);

}  // namespace icekeel
