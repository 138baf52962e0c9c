#include "rows/digest.h"

#include <arrow/array/array_nested.h>

#include <bit>

#include "base/hash.h"
#include "rows/arrow_status.h"
#include "rows/nested.h"
#include "rows/visit_values.h"

namespace icekeel::rows {
namespace {

__extension__ using Wide = unsigned __int128;
using Hashes = std::vector<Hash128>;

/// One-to-one in the state for any value, and in the value for any state, so no single change goes unseen.
inline void mix(Hash128& state, std::uint64_t high, std::uint64_t low) {
  const std::uint64_t a = (state.low ^ low) * 0x9e3779b97f4a7c15;
  const std::uint64_t b = ((state.high ^ high) + std::rotl(a, 29)) * 0xc2b2ae3d27d4eb4f;
  state = {b ^ (b >> 31), a + std::rotl(b, 37)};
}

template <typename Plain>
void mix_value(Hash128& state, std::uint64_t id, Plain value) {
  if constexpr (std::is_same_v<Plain, std::string_view>) {
    const Hash128 hash = hash128(value);
    mix(state, hash.high ^ id, hash.low);
  } else if constexpr (std::is_same_v<Plain, Int128>) {
    mix(state, id, static_cast<std::uint64_t>(value >> 64));
    mix(state, id, static_cast<std::uint64_t>(value));
  } else if constexpr (std::is_same_v<Plain, double>) {
    // A Parquet dictionary collapses all NaNs into one.
    mix(state, id, std::isnan(value) ? ~std::uint64_t{0} : std::bit_cast<std::uint64_t>(value));
  } else {
    mix(state, id, static_cast<std::uint64_t>(value));
  }
}

void mix_column(int field_id, const Type& type, const arrow::Array& array, Hashes& hashes);

void mix_repeated(std::uint64_t id, const Type& type, const arrow::Array& array, Hashes& hashes) {
  const auto& lists = static_cast<const arrow::ListArray&>(array);
  const std::int64_t first = lists.value_offset(0);
  Hashes items(lists.value_offset(lists.length()) - first);
  const std::vector<ArrayPtr> children = repeated_children(array);
  for (std::size_t i = 0; i < children.size(); ++i) {
    mix_column(type.fields[i].id, type.fields[i].type, *children[i]->Slice(first, std::ssize(items)), items);
  }
  for (std::int64_t row = 0; row < lists.length(); ++row) {
    const bool is_null = lists.IsNull(row);
    mix(hashes[row], is_null ? ~id : id, is_null ? 0 : lists.value_length(row));
    for (std::int64_t i = lists.value_offset(row); !is_null && i < lists.value_offset(row + 1); ++i) {
      mix(hashes[row], items[i - first].high, items[i - first].low);
    }
  }
}

void mix_column(int field_id, const Type& type, const arrow::Array& array, Hashes& hashes) {
  const auto id = static_cast<std::uint64_t>(field_id);
  const std::int64_t rows = array.length();
  if (type.kind == TypeKind::unknown || rows == 0) return;
  if (type.kind == TypeKind::list || type.kind == TypeKind::map) return mix_repeated(id, type, array, hashes);
  if (type.kind == TypeKind::structure || type.kind == TypeKind::variant) {
    for (std::int64_t row = 0; row < rows; ++row) mix(hashes[row], array.IsNull(row) ? ~id : id, 0);
    // Flattened, so that whatever lies under a null struct counts as null.
    const std::vector<ArrayPtr> children = checked(static_cast<const arrow::StructArray&>(array).Flatten());
    const Field part{field_id, "", {.kind = TypeKind::binary}};
    for (std::size_t i = 0; i < children.size(); ++i) {
      const Field& child = type.kind == TypeKind::variant ? part : type.fields[i];
      mix_column(child.id, child.type, *children[i], hashes);
    }
    return;
  }
  visit_values(array, [&](auto get) {
    const bool has_nulls = array.null_count() != 0;
    for (std::int64_t row = 0; row < rows; ++row) {
      has_nulls&& array.IsNull(row) ? mix(hashes[row], ~id, 0) : mix_value(hashes[row], id, get(row));
    }
  });
}

}  // namespace

std::vector<Hash128> hash_rows(const std::vector<Field>& fields, const Batch& batch) {
  Hashes hashes(batch.rows);
  for (std::size_t i = 0; i < fields.size(); ++i)
    mix_column(fields[i].id, fields[i].type, *batch.columns[i], hashes);
  for (Hash128& hash : hashes) {
    // Two more rounds, or the last column would enter a sum almost linearly.
    mix(hash, 1, 0);
    mix(hash, 2, 0);
  }
  return hashes;
}

RowDigest digest_rows(const std::vector<Field>& fields, const Batch& batch) {
  const Hashes hashes = hash_rows(fields, batch);
  RowDigest digest{.rows = batch.rows};
  for (std::int64_t row = 0; row < batch.rows; ++row) {
    const Hash128& hash = hashes[row];
    const Wide whole = (Wide{hash.high} << 64) | hash.low;
    digest.sum += whole;
    digest.by_place += whole * static_cast<std::uint64_t>(row);
  }
  return digest;
}

std::string to_hex(const RowDigest& digest) {
  return to_hex(
      Hash128{static_cast<std::uint64_t>(digest.sum >> 64), static_cast<std::uint64_t>(digest.sum)});
}

}  // namespace icekeel::rows
