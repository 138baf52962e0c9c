#include "base/json/stored.h"

#include "base/error.h"
#include "base/limits.h"

namespace icekeel::inline base {

Json start_stored_json(const StoredFormat& format) {
  return {{"format", format.name}, {"format_version", format.version}};
}

Json parse_stored_json(std::string_view text, const StoredFormat& format) {
  auto parsed = parse_json(text, limits::nesting_depth);
  if (!parsed)
    fail_invalid("the file is {}", parsed.error().is_too_deep ? "nested too deep" : "not valid JSON");
  Json json = *std::move(parsed);
  if (!has_member(json, "format") || json.at("format") != format.name)
    fail_invalid("its 'format' is not '{}'", format.name);
  if (const std::int64_t version = number_at(json, "format_version", 1); version > format.version) {
    throw Error(ErrorKind::unsupported,
                fmt::format("its format version is {}, and this release reads {}", version, format.version),
                "Use the release that wrote it.");
  }
  return json;
}

}  // namespace icekeel::inline base
