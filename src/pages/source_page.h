#pragma once

#include <cstdint>
#include <string>

#include "base/hash.h"
#include "pages/codecs.h"

namespace icekeel::pages {

/// A plain page that was read. If a writer comes to the very same bytes, it need not compress them again,
/// which is most of what a plain page costs.
struct SourcePage {
  std::int64_t slots = 0;
  Compression codec = Compression::UNCOMPRESSED;
  bool is_v2 = false;
  /// The size and hash of the part that is compressed, before compression.
  std::int64_t plain_bytes = 0;
  Hash128 plain_hash;
  std::string compressed;
};

}  // namespace icekeel::pages
