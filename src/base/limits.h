#pragma once

#include <cstddef>
#include <cstdint>

#include "base/units.h"

/// What we refuse to read, so that a damaged or hostile file cannot exhaust the stack or the memory.
/// docs/reference/iceberg-support.md lists these for users.
namespace icekeel::inline base::limits {

/// Types within types: in a table's schema, an Avro schema or a variant.
constexpr int nesting_depth = 100;

/// A metadata file, manifest list or manifest, as stored; and metadata JSON once inflated.
constexpr std::int64_t file_bytes = gib;

/// One Avro block, inflated.
constexpr std::size_t avro_block_bytes = 256 * mib;
/// Types in one Avro schema, counting each use of a named type.
constexpr std::size_t avro_schema_nodes = 200'000;

/// Any file may inflate to this size. Beyond it, one that grows more than its ratio is taken for a bomb.
constexpr std::size_t ordinary_inflated_bytes = 64 * mib;
constexpr std::size_t avro_inflation_ratio = 100;
constexpr std::size_t json_inflation_ratio = 200;
constexpr std::size_t ordinary_variant_bytes = mib;

/// The largest size, row count or timestamp, and the largest total of sizes or rows in a table.
/// Sums of a few such numbers cannot overflow.
constexpr std::int64_t magnitude = std::int64_t{1} << 60;

}  // namespace icekeel::inline base::limits
