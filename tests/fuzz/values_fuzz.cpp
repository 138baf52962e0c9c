// The input is the bytes of a bound, read as every type, variant included; and an entry of the cache.

#include "base/json/json.h"
#include "format/values/value.h"
#include "fuzz/fuzz.h"
#include "analysis/digest_codec.h"

namespace icekeel {

void fuzz(std::string_view input) {
  for (std::uint8_t kind = 0; kind <= std::to_underlying(TypeKind::map); ++kind) {
    to_text(bound_to_json({.kind = static_cast<TypeKind>(kind), .scale = 3}, input));
  }
  ManifestDigest manifest;
  ListDigest list;
  decode(input, manifest);
  decode(input, list);
}

}  // namespace icekeel
