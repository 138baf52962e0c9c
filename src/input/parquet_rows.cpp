#include "input/parquet_rows.h"

#include <arrow/array.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/text.h"
#include "input/old_calendar.h"
#include "input/values/column_builder.h"
#include "rows/arrow_status.h"
#include "rows/nested.h"
#include "rows/read/convert.h"
#include "rows/values.h"

namespace icekeel::input {
namespace {

class SharedInput final : public io::InputFile {
 public:
  explicit SharedInput(std::shared_ptr<const io::InputFile> file) : file_(std::move(file)) {}
  std::int64_t size() const override { return file_->size(); }
  std::int64_t read_at(std::int64_t offset, std::span<char> into) const override {
    return file_->read_at(offset, into);
  }
  void will_read(std::span<const io::ByteRange> ranges) const override { file_->will_read(ranges); }

 private:
  std::shared_ptr<const io::InputFile> file_;
};

/// Any ids that the file has are another table's, so both trees get new ones.
void number_alike(std::vector<Field>& fields, std::vector<rows::StoredField>& stored, int& last_id) {
  for (std::size_t i = 0; i < fields.size(); ++i) {
    stored.at(i).id = fields[i].id = ++last_id;
    number_alike(fields[i].type.fields, stored[i].children, last_id);
  }
}

bool is_bytes(const Type& type) {
  return type.kind >= TypeKind::string && type.kind != TypeKind::variant && !type.is_nested();
}

bool has_whole_micros(const arrow::Array& nanos) {
  const auto* values = nanos.data()->GetValues<std::int64_t>(1);
  for (std::int64_t row = 0; row < nanos.length(); ++row) {
    if (values[row] % 1000 != 0 && nanos.IsValid(row)) return false;
  }
  return true;
}

/// Iceberg's times of day have no nanoseconds, so these are gone before a column's type is compared.
void check_times_of_day(const arrow::ArrayData& data) {
  for (const auto& child : data.child_data) check_times_of_day(*child);
  if (data.type->Equals(arrow::time64(arrow::TimeUnit::NANO)) &&
      !has_whole_micros(*arrow::MakeArray(data.Copy())))
    throw Error(ErrorKind::invalid, "a time of day has nanoseconds, and a table keeps microseconds",
                "To drop them, pass --truncate-times.");
}

/// A column becomes a double as soon as one file has doubles in it, and that must not round the ids in
/// another file.
void check_fits_double(const arrow::Array& longs, std::int64_t row) {
  const std::int64_t value = longs.IsValid(row) ? longs.data()->GetValues<std::int64_t>(1)[row] : 0;
  if (static_cast<Int128>(static_cast<double>(value)) == value) return;
  throw Error(ErrorKind::invalid, fmt::format("a double would round {}", value),
              "Give the column a type that holds it, as with --schema.");
}

/// A data frame makes doubles of a column of longs as soon as one is missing, which has rounded any that is
/// this large.
void check_is_unrounded(const arrow::Array& reals, std::int64_t row) {
  const Value value = rows::value_at(reals, row);
  const int digits = reals.type_id() == arrow::Type::FLOAT ? std::numeric_limits<float>::digits
                                                           : std::numeric_limits<double>::digits;
  if (is_null(value) || !(std::abs(std::get<double>(value)) >= std::ldexp(1.0, digits))) return;
  throw Error(
      ErrorKind::invalid,
      fmt::format("{} is too large for a floating-point number to hold every digit", std::get<double>(value)),
      "Keep the column as integers; in pandas, as Int64.");
}

class Conformer {
 public:
  Conformer(const InputOptions& options, std::int64_t first_row) : options_(options), first_row_(first_row) {}

  std::vector<rows::ArrayPtr> members(const std::vector<rows::ArrayPtr>& arrays, std::int64_t rows,
                                      const std::vector<Field>& from, const std::vector<Field>& to,
                                      bool is_repeated) const {
    std::vector<rows::ArrayPtr> result(to.size());
    for (std::size_t i = 0; i < from.size(); ++i) {
      const auto place = find_named(to, from[i].name);
      if (!place && !options_.ignores_extra_columns) refuse_extra_column(from[i].name, to);
      if (!place) continue;
      result[*place] = with_context(fmt::format("column '{}'", to[*place].name), [&] {
        if (result[*place]) fail_invalid("it is given twice");
        return column(arrays[i], from[i].type, to[*place], is_repeated);
      });
    }
    for (std::size_t i = 0; i < to.size(); ++i) {
      if (!result[i]) result[i] = rows::repeated_default(to[i], &Field::write_default, rows);
    }
    return result;
  }

 private:
  rows::ArrayPtr column(const rows::ArrayPtr& array, const Type& from, const Field& field,
                        bool is_repeated) const {
    const Type& to = field.type;
    if (from.kind == TypeKind::unknown) return rows::repeated(to, {}, array->length());
    if (from.kind == TypeKind::variant && to.kind == TypeKind::variant) return array;
    if (from.kind == TypeKind::variant || (from.is_nested() && from.kind != to.kind) ||
        !has_same_reference_system(from, to))
      fail_invalid("it is a {}, and the table's is a {}", to_string(from), to_string(to));
    if (!from.is_nested())
      return is_lossless(*array, from, to) ? rows::convert_primitive(array, to)
                                           : by_value(*array, from, field, is_repeated);
    if (from.kind == TypeKind::structure) {
      std::vector<std::string> names;
      for (const Field& member : to.fields) names.push_back(member.name);
      const auto arrays = rows::checked(static_cast<const arrow::StructArray&>(*array).Flatten());
      return rows::make_struct(names, members(arrays, array->length(), from.fields, to.fields, is_repeated),
                               array->length(), rows::validity_of(*array));
    }
    std::vector<rows::ArrayPtr> children = rows::repeated_children(*array);
    for (std::size_t i = 0; i < children.size(); ++i)
      children[i] = column(children[i], from.fields[i].type, to.fields[i], /*is_repeated=*/true);
    return rows::with_repeated_children(*array, children);
  }

  bool is_lossless(const arrow::Array& array, const Type& from, const Type& to) const {
    using enum TypeKind;
    if (from.is_timestamp() && to.is_timestamp()) {
      return (from.has_zone() == to.has_zone() || options_.time_zone.empty()) &&
             (from.ticks_per_second() <= to.ticks_per_second() || options_.truncates_times ||
              has_whole_micros(array));
    }
    if (is_bytes(from) && is_bytes(to)) {
      if (to.kind != string) return from.kind != string || to.kind != uuid;
      for (std::int64_t row = 0; row < array.length() && from.kind != string && from.kind != uuid; ++row) {
        if (array.IsValid(row) && !is_utf8(std::get<std::string>(rows::value_at(array, row))))
          fail_invalid("it has bytes that are not UTF-8 text");
      }
      return from.kind != uuid;
    }
    if (from.kind == decimal)
      return to.kind == decimal && from.scale == to.scale && from.precision <= to.precision;
    return from.kind == to.kind || (from.kind == int32 && to.kind == int64) ||
           (from.kind == float32 && to.kind == float64);
  }

  /// Converts each value through its text, so the rules and messages of text files apply.
  rows::ArrayPtr by_value(const arrow::Array& array, const Type& from, Field field, bool is_repeated) const {
    const std::map<int, ValueFormat> value_formats;
    field.required = false;  // A struct above it may be null.
    ColumnBuilder builder(field, value_formats, options_);
    const bool is_number = from.kind >= TypeKind::int32 && from.kind <= TypeKind::decimal;
    for (std::int64_t row = 0; row < array.length(); ++row) {
      const std::string text = to_string(from, rows::value_at(array, row));
      try {
        if (from.kind == TypeKind::int64 && field.type.kind == TypeKind::float64)
          check_fits_double(array, row);
        if (arrow::is_floating(array.type_id()) &&
            (field.type.kind == TypeKind::int32 || field.type.kind == TypeKind::int64))
          check_is_unrounded(array, row);
        builder.add({.kind = array.IsNull(row) ? CellKind::null
                             : is_number       ? CellKind::number
                                               : CellKind::field,
                     .text = text});
      } catch (Error& error) {
        error.add_context(
            fmt::format("{}row {}", is_repeated ? "in or after " : "", first_row_ + (is_repeated ? 0 : row)));
        throw;
      }
    }
    return builder.finish();
  }

  const InputOptions& options_;
  std::int64_t first_row_;
};

}  // namespace

ParquetRows::ParquetRows(std::shared_ptr<const io::InputFile> file, const std::vector<Field>& fields,
                         const InputOptions& options)
    : columns_(rows::parquet_columns(file)),
      notes_(rows::read_parquet_notes(file)),
      file_(rows::open_parquet(std::make_unique<SharedInput>(std::move(file)))),
      truncates_times_(options.truncates_times) {
  if (notes_.has_int96_nanoseconds && !truncates_times_) {
    throw Error(ErrorKind::invalid, "an INT96 timestamp has nanoseconds, and is read in microseconds",
                "To drop them, pass --truncate-times.");
  }
  int last_id = 0;
  number_alike(columns_, file_->fields(), last_id);
  std::erase_if(columns_, [&](const Field& column) {
    return options.ignores_extra_columns && !find_named(fields, column.name);
  });
  sources_ = rows::find_sources(columns_, file_->fields(), {});
  for (rows::StoredField& field : file_->fields()) field.keeps_pages = true;
  file_->start({}, {});
}

std::optional<rows::StoredRows> ParquetRows::next() {
  auto rows = file_->next();
  if (!rows) return rows;
  for (const rows::ArrayPtr& column : rows->batch.columns) {
    if (column && !truncates_times_) check_times_of_day(*column->data());
  }
  rows->batch = rows::project(sources_, file_->fields(), rows->batch);
  for (rows::ArrayPtr& column : rows->batch.columns) {
    rows::ArrayPtr meant = in_gregorian_calendar(column, notes_.calendar);
    has_moved_dates_ = has_moved_dates_ || meant != column;
    column = std::move(meant);
  }
  return rows;
}

bool has_same_reference_system(const Type& a, const Type& b) {
  const auto is_spatial = [](const Type& type) {
    return type.kind == TypeKind::geometry || type.kind == TypeKind::geography;
  };
  const auto system_of = [](const Type& type) {
    const std::string crs = lowercase(type.crs);
    return std::tuple(type.kind, crs == "ogc:crs84" || crs == "epsg:4326" || crs == "srid:4326" ? "" : crs,
                      type.algorithm == "spherical" ? "" : type.algorithm);
  };
  return !is_spatial(a) || !is_spatial(b) || system_of(a) == system_of(b);
}

rows::Batch conform(const rows::StoredRows& rows, const std::vector<Field>& columns,
                    const std::vector<Field>& fields, const InputOptions& options) {
  const Conformer conformer(options, rows.first_position + 1);
  rows::Batch batch{
      conformer.members(rows.batch.columns, rows.batch.rows, columns, fields, /*is_repeated=*/false),
      rows.batch.rows};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (!fields[i].required || batch.columns[i]->null_count() == 0) continue;
    std::int64_t row = 0;
    while (batch.columns[i]->IsValid(row)) ++row;
    with_context(fmt::format("column '{}': row {}", fields[i].name, rows.first_position + row + 1),
                 refuse_null);
  }
  return batch;
}

}  // namespace icekeel::input
