#pragma once

#include <string_view>

#include "input/feed.h"

namespace icekeel::edit {

/// The extra columns that follow the table's columns in a batch of changes.
enum class ChangeNote : std::uint8_t {
  is_delete,
  input,
  place,
  lacking,
  order,
  /// Where Debezium omitted values and earlier changes have supplied them: the column indexes, as 32 bits
  /// each, and the order of the earliest of those changes.
  filled,
  filled_order
};
constexpr std::size_t change_notes = 7;

/// A view of a batch of changes, with access to its `ChangeNote` columns.
class ChangeRows {
 public:
  explicit ChangeRows(rows::Batch noted);
  /// Adds the notes to some rows of a feed.
  ChangeRows(input::InputRows rows, const rows::RowMask& is_delete, rows::ArrayPtr orders);

  const rows::Batch& batch() const { return batch_; }
  std::int64_t size() const { return batch_.rows; }
  /// The first columns.
  rows::Batch columns(std::size_t count) const;
  static std::size_t index_of(ChangeNote note, const rows::Batch& noted) {
    return noted.columns.size() - change_notes + std::to_underlying(note);
  }

  std::int64_t number(ChangeNote note, std::int64_t row) const {
    return numbers_[std::to_underlying(note)][row];
  }
  std::string_view bytes(ChangeNote note, std::int64_t row) const;
  bool is_delete(std::int64_t row) const { return number(ChangeNote::is_delete, row) != 0; }
  std::string_view order(std::int64_t row) const { return bytes(ChangeNote::order, row); }
  std::vector<std::uint32_t> filled(std::int64_t row) const;
  /// "a.csv, line 12".
  std::string describe(std::int64_t row, const input::Feed& feed) const;

 private:
  rows::Batch batch_;
  std::array<const std::int64_t*, 4> numbers_{};
};

}  // namespace icekeel::edit
