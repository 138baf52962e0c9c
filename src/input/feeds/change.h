#pragma once

// What a tool's change feed says of a row, beside its values.

#include <compare>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace icekeel::input {

/// The operation of one change in a CDC feed.
enum class ChangeKind : std::uint8_t { insert, update, remove };

/// What Debezium sends for a large value that an update left unchanged.
constexpr std::string_view unavailable_value = "__debezium_unavailable_value";

/// The kind of source log that a position comes from. Positions in different kinds of log cannot be compared.
/// These letters are stored, so they must not change.
enum class LogKind : char {
  none = '-',
  binlog = 'b',
  file_time = 'f',
  full_load = 'l',
  oracle = 'o',
  postgres = 'p',
  sql_server = 's',
  commit_time = 't'
};

/// Bytes that are in order within one kind of log.
std::string make_position(LogKind log, std::initializer_list<std::int64_t> numbers);
/// Returns the position of a change whose file gives none.
std::string unknown_position();
/// A full load is before every change.
std::partial_ordering compare_positions(std::string_view a, std::string_view b);

/// Eight bytes that compare as the numbers do.
void append_sortable(std::string& bytes, std::int64_t number);
std::int64_t read_sortable(std::string_view bytes);

}  // namespace icekeel::input
