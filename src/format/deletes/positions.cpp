#include "format/deletes/positions.h"

#include <roaring/roaring.h>

#include "base/error.h"

namespace icekeel::inline format {

using Cursor = std::unique_ptr<roaring64_iterator_t, void (*)(roaring64_iterator_t*)>;

Positions::Positions() : Positions(roaring64_bitmap_create()) {}

Positions::Positions(roaring64_bitmap_s* bitmap) : bitmap_(bitmap, roaring64_bitmap_free) {}

Positions Positions::parse(std::string_view bytes) {
  const char* const first = std::to_address(bytes.begin());
  const bool is_whole = roaring64_bitmap_portable_deserialize_size(first, bytes.size()) == bytes.size();
  Positions positions(is_whole ? roaring64_bitmap_portable_deserialize_safe(first, bytes.size()) : nullptr);
  const char* reason = nullptr;
  if (!positions.bitmap_ || !roaring64_bitmap_internal_validate(positions.bitmap_.get(), &reason))
    fail_invalid("the deletion vector's bitmap is garbled");
  if (!positions.empty() && !std::in_range<std::int64_t>(roaring64_bitmap_maximum(positions.bitmap_.get())))
    fail_invalid("the deletion vector's bitmap holds a negative position");
  return positions;
}

std::string Positions::serialize() const {
  const Positions compact(roaring64_bitmap_copy(bitmap_.get()));
  roaring64_bitmap_run_optimize(compact.bitmap_.get());
  std::string bytes(compact.memory_bytes(), '\0');
  roaring64_bitmap_portable_serialize(compact.bitmap_.get(), bytes.data());
  return bytes;
}

void Positions::add(std::int64_t position) {
  roaring64_bitmap_add(bitmap_.get(), position);
}

void Positions::add_all(const Positions& other) {
  roaring64_bitmap_or_inplace(bitmap_.get(), other.bitmap_.get());
}

void Positions::add_range(std::int64_t first, std::int64_t end) {
  if (first < end) roaring64_bitmap_add_range(bitmap_.get(), first, end);
}

void Positions::remove_all(const Positions& other) {
  roaring64_bitmap_andnot_inplace(bitmap_.get(), other.bitmap_.get());
}

void Positions::remove_from(std::int64_t first) {
  roaring64_bitmap_remove_range_closed(bitmap_.get(), first, INT64_MAX);
}

bool Positions::operator==(const Positions& other) const {
  return roaring64_bitmap_equals(bitmap_.get(), other.bitmap_.get());
}

std::int64_t Positions::size() const {
  return static_cast<std::int64_t>(roaring64_bitmap_get_cardinality(bitmap_.get()));
}

bool Positions::empty() const {
  return roaring64_bitmap_is_empty(bitmap_.get());
}

std::size_t Positions::memory_bytes() const {
  return roaring64_bitmap_portable_size_in_bytes(bitmap_.get());
}

std::int64_t Positions::count_between(std::int64_t first, std::int64_t end) const {
  return static_cast<std::int64_t>(roaring64_bitmap_range_cardinality(bitmap_.get(), first, end));
}

void Positions::for_each(const std::function<void(std::int64_t)>& visit) const {
  const Cursor cursor(roaring64_iterator_create(bitmap_.get()), roaring64_iterator_free);
  for (; roaring64_iterator_has_value(cursor.get()); roaring64_iterator_advance(cursor.get()))
    visit(static_cast<std::int64_t>(roaring64_iterator_value(cursor.get())));
}

std::vector<std::int64_t> Positions::between(std::int64_t first, std::int64_t end) const {
  std::vector<std::int64_t> found(count_between(first, end));
  if (found.empty()) return found;
  const Cursor cursor(roaring64_iterator_create(bitmap_.get()), roaring64_iterator_free);
  roaring64_iterator_move_equalorlarger(cursor.get(), first);
  roaring64_iterator_read(cursor.get(), reinterpret_cast<std::uint64_t*>(found.data()), found.size());
  return found;
}

}  // namespace icekeel::inline format
