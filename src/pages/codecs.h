#pragma once

// Compression of pages. Each thread keeps its contexts, which cost more to make than a small page does to
// process.

#include <arrow/util/type_fwd.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace icekeel::pages {

using Compression = arrow::Compression::type;

/// Without a level, the codec's own default applies; but zstd's is 1, as in Arrow.
void append_compressed(std::string& bytes, std::string_view page, Compression codec,
                       std::optional<int> level);

/// Throws unless the page fills `into` exactly.
void decompress(std::string_view page, Compression codec, std::span<char> into);

/// Whether every engine is known to read a page that another writer compressed.
bool is_portable(std::string_view page, Compression codec);

std::uint32_t page_crc(std::string_view page);

}  // namespace icekeel::pages
