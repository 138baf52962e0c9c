#pragma once

// Attributes of a data file, other than its rows, that a rewritten file must keep.

#include <map>

#include "format/manifest/manifest_entry.h"
#include "io/store.h"
#include "table/table.h"

namespace icekeel::rows {

/// Maps the field id of each shredded variant to the type of its `typed_value`. A struct represents an
/// object, and a list an array. A member without a `typed_value` is `unknown`. An `int32` with a `length` is
/// an integer of that many bytes.
using VariantLayouts = std::map<int, Type>;

/// The encryption key and variant shredding of a data file, which its replacement must keep.
struct FileTraits {
  io::KmsKey kms_key;
  VariantLayouts variants;
};

/// Reads the footer only if the table has a variant column.
VariantLayouts read_variant_layouts(const table::Table& table, const ContentFile& file);

/// Also reads the KMS key, which costs a request unless the file has just been read.
FileTraits read_traits(const table::Table& table, const ContentFile& file);

/// Combines the traits of files that are merged. The result shreds whatever either file did. Where they
/// disagree, `into` wins.
void merge_traits(FileTraits& into, const FileTraits& more);

}  // namespace icekeel::rows
