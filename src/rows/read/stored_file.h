#pragma once

// A data or delete file as its writer declared it, whatever its format.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "format/deletes/positions.h"
#include "format/filter/pruning.h"
#include "format/manifest/manifest_entry.h"
#include "io/store.h"
#include "rows/batch.h"

namespace icekeel::rows {

/// Whether a stored field is a primitive or a nested type.
enum class StoredShape : std::uint8_t { primitive, structure, list, map };

/// A field of a file's own schema, and whether a scan wants to read it.
struct StoredField {
  std::string name;
  std::optional<int> id;
  /// The field's id, or its lack of one, comes from the name mapping.
  bool is_mapped = false;
  StoredShape shape = StoredShape::primitive;
  /// A struct's fields; a list's element; a map's key and value.
  std::vector<StoredField> children;
  /// The format's own number for a primitive column.
  int column = -1;

  bool is_wanted = false;
  /// For a wanted primitive that is a table column, the type that it will be converted to.
  const Type* wanted_as = nullptr;
  /// The reader may give these strings as a dictionary array.
  bool keeps_dictionary = false;
  /// The reader may give these values in a `PagedBuffer`, since they are about to be encoded again.
  bool keeps_pages = false;
};

/// One of `count` splits of a file, which together hold each row once, in order.
struct FilePart {
  int index = 0;
  int count = 1;
  /// If set, a Parquet row group is not read if all its positions are among these.
  const Positions* unwanted = nullptr;

  bool holds(std::int64_t group, std::int64_t groups) const { return group * count / groups == index; }
};

/// A batch read from a file, before projection and deletes.
struct StoredRows {
  /// The wanted fields, in the file's order and in the file's own types. A struct has its wanted fields only.
  Batch batch;
  /// The position of the first row in the physical file. The other rows follow without a gap.
  std::int64_t first_position = 0;
};

/// How many Parquet row groups or ORC stripes a file has, and how many are read.
struct GroupCounts {
  std::int64_t groups = 0;
  std::int64_t read = 0;
};

/// What a footer says of one row group.
struct RowGroupBounds {
  std::int64_t rows = 0;
  /// By field id.
  std::map<int, ValueRange> columns;
};

/// A reader of one Parquet, ORC or Avro file.
class StoredFile {
 public:
  virtual ~StoredFile() = default;

  /// The caller marks the fields that it wants before calling `start`.
  std::vector<StoredField>& fields() { return fields_; }

  /// Skips the row groups whose statistics show that no row matches `filter`.
  virtual GroupCounts start(const Predicate& filter, FilePart part) = 0;
  virtual std::optional<StoredRows> next() = 0;
  /// The bounds of the wanted columns in every row group. Only Parquet gives any.
  virtual std::vector<RowGroupBounds> row_group_bounds() const { return {}; }

  /// The row count of the whole file. It is known after `start` or, for Avro, once `next` has reached the
  /// end.
  std::optional<std::int64_t> row_count() const { return row_count_; }

  /// The file's real size.
  std::int64_t size_bytes = 0;

 protected:
  std::vector<StoredField> fields_;
  std::optional<std::int64_t> row_count_;
};

constexpr std::int64_t max_rows_per_batch = 32'768;

std::unique_ptr<StoredFile> open_stored_file(const io::Store& store, const ContentFile& file);

std::unique_ptr<StoredFile> open_parquet(std::unique_ptr<io::InputFile> input);
/// The columns of a Parquet file that belongs to no table, in the narrowest types that hold them. They have
/// the file's ids, or else -1. Throws for a column that Iceberg has no type for.
std::vector<Field> parquet_columns(std::shared_ptr<const io::InputFile> input);
/// Describes the first column, if any, of a Parquet type that Iceberg's spec does not use. We read those, but
/// other engines refuse or misread them.
std::optional<std::string> find_foreign_column(std::shared_ptr<const io::InputFile> input);
std::unique_ptr<StoredFile> open_orc(std::unique_ptr<io::InputFile> input);
std::unique_ptr<StoredFile> open_avro(std::unique_ptr<io::InputFile> input);
/// These two are like `parquet_columns`.
std::vector<Field> orc_columns(std::shared_ptr<const io::InputFile> input);
std::vector<Field> avro_columns(std::shared_ptr<const io::InputFile> input);
/// Gives the children of a list or a map the names that Iceberg has for them.
void name_children(Type& type);

/// The wanted primitives, in the file's order.
std::vector<const StoredField*> wanted_leaves(std::span<const StoredField> fields);

/// Exactly these bytes. Throws if the file ends first.
std::string read_range(const io::InputFile& input, std::int64_t offset, std::int64_t length);

}  // namespace icekeel::rows
