#pragma once

#include "diagnosis/knowledge/knowledge.h"
#include "terminal/page.h"

namespace icekeel::terminal {

void render_practice(Page& page, const diagnosis::Practice& practice);
/// Renders an article without its properties and thresholds.
void render_practice_briefly(Page& page, const diagnosis::Practice& practice);

}  // namespace icekeel::terminal
