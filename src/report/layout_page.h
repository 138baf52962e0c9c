#pragma once

#include <span>
#include <string>

#include "layout/advice.h"

namespace icekeel::report {

/// One page with the advice for each table, and its files before and after. It needs no script and no
/// network.
std::string render_layout_page(std::span<const layout::Advice> tables);

}  // namespace icekeel::report
