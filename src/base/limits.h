#pragma once

#include <cstddef>
#include <cstdint>

#include "base/units.h"

/// Limits on what we read, so that a damaged or hostile file cannot exhaust the stack or the memory.
/// docs/reference/iceberg-support.md lists them for users.
namespace icekeel::inline base::limits {

/// The maximum nesting of types in a table schema, an Avro schema or a variant.
constexpr int nesting_depth = 100;

/// The maximum stored size of a metadata file, manifest list or manifest, and of metadata JSON once
/// decompressed.
constexpr std::int64_t file_bytes = gib;

/// The maximum decompressed size of one Avro block.
constexpr std::size_t avro_block_bytes = 256 * mib;
/// The maximum number of types in one Avro schema, counting each use of a named type.
constexpr std::size_t avro_schema_nodes = 200'000;

/// Any file may decompress to this size. Beyond it, a file that exceeds its ratio is treated as a
/// decompression bomb.
constexpr std::size_t ordinary_inflated_bytes = 64 * mib;
constexpr std::size_t avro_inflation_ratio = 100;
constexpr std::size_t json_inflation_ratio = 200;
constexpr std::size_t ordinary_variant_bytes = mib;

/// The largest size, row count or timestamp, and the largest total of sizes or rows in a table.
/// Sums of a few such numbers cannot overflow.
constexpr std::int64_t magnitude = std::int64_t{1} << 60;

}  // namespace icekeel::inline base::limits
