#include "report/assets.h"

#include <span>

// #embed is standard from C++26; until then both compilers offer it as an extension.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wc23-extensions"
#endif

namespace icekeel::report {
namespace {

// NOLINTBEGIN(modernize-avoid-c-arrays): only the compiler knows their lengths.
constexpr unsigned char template_bytes[] = {
#embed "assets/page.html"
};

constexpr unsigned char layout_bytes[] = {
#embed "assets/layout.html"
};

constexpr unsigned char style_bytes[] = {
#embed "assets/style/theme.css" suffix(, )
#embed "assets/style/layout.css" suffix(, )
#embed "assets/style/controls.css" suffix(, )
#embed "assets/style/charts.css" suffix(, )
#embed "assets/style/site.css" suffix(, )
};

// main.js runs, so it comes last. The rest only declare.
constexpr unsigned char script_bytes[] = {
#embed "assets/script/data.js" suffix(, )
#embed "assets/script/format.js" suffix(, )
#embed "assets/script/dom.js" suffix(, )
#embed "assets/script/tooltip.js" suffix(, )
#embed "assets/script/controls.js" suffix(, )
#embed "assets/script/grid.js" suffix(, )
#embed "assets/script/overview.js" suffix(, )
#embed "assets/script/findings.js" suffix(, )
#embed "assets/script/sizes.js" suffix(, )
#embed "assets/script/treemap.js" suffix(, )
#embed "assets/script/partitions.js" suffix(, )
#embed "assets/script/commits.js" suffix(, )
#embed "assets/script/deletes.js" suffix(, )
#embed "assets/script/manifests.js" suffix(, )
#embed "assets/script/storage.js" suffix(, )
#embed "assets/script/playbook.js" suffix(, )
#embed "assets/script/baseline.js" suffix(, )
#embed "assets/script/site.js" suffix(, )
#embed "assets/script/table.js" suffix(, )
#embed "assets/script/main.js" suffix(, )
};
// NOLINTEND(modernize-avoid-c-arrays)

std::string_view as_text(std::span<const unsigned char> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

std::string_view page_template() {
  return as_text(template_bytes);
}

std::string_view layout_template() {
  return as_text(layout_bytes);
}

std::string_view page_style() {
  return as_text(style_bytes);
}

std::string_view page_script() {
  return as_text(script_bytes);
}

}  // namespace icekeel::report
