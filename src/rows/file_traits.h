#pragma once

// What a data file has beside its rows, and a file that replaces it must have too.

#include <map>

#include "format/manifest/manifest_entry.h"
#include "io/store.h"
#include "table/table.h"

namespace icekeel::rows {

/// By the field id of each shredded variant, the type of its `typed_value`. A struct stands for an object and
/// a list for an array; a member without a `typed_value` is `unknown`; an `int32` with a `length` has so many
/// bytes.
using VariantLayouts = std::map<int, Type>;

struct FileTraits {
  io::KmsKey kms_key;
  VariantLayouts variants;
};

/// It reads the footer only if the table has a variant.
VariantLayouts read_variant_layouts(const table::Table& table, const ContentFile& file);

/// With the key, which costs a request unless the file has just been read.
FileTraits read_traits(const table::Table& table, const ContentFile& file);

/// For files that are merged. The result shreds what either did; where they disagree, `into` wins.
void merge_traits(FileTraits& into, const FileTraits& more);

}  // namespace icekeel::rows
