#pragma once

#include "layout/advice.h"
#include "terminal/page.h"

namespace icekeel::terminal {

void render_advice(Page& page, const layout::Advice& advice);

}  // namespace icekeel::terminal
