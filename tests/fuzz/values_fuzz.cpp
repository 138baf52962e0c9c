// The input is the bytes of a bound, read as every type, variant included; and an entry of the cache.

#include "analysis/digest_codec.h"
#include "base/json/json.h"
#include "format/values/value.h"
#include "fuzz/fuzz.h"

namespace icekeel {

void fuzz(std::string_view input) {
  for (std::uint8_t kind = 0; kind <= std::to_underlying(TypeKind::map); ++kind) {
    to_text(bound_to_json({.kind = static_cast<TypeKind>(kind), .scale = 3}, input));
  }
  analysis::ManifestDigest manifest;
  analysis::ListDigest list;
  analysis::decode(input, manifest);
  analysis::decode(input, list);
}

}  // namespace icekeel
