#pragma once

// Variants as typed columns, as Parquet's Variant Shredding says. `unshred_variants` is the inverse.

#include "rows/batch.h"
#include "rows/file_traits.h"

namespace icekeel::rows {

/// `schema` as it is stored: each variant that has a layout gains the fields of its Parquet group.
Schema with_shredded_variants(Schema schema, const VariantLayouts& layouts);

/// Rows of `schema` as rows of `with_shredded_variants`. A value is typed only if it would read back as the
/// same bytes; any other stays in its `value` column.
Batch shred_variants(const Schema& schema, const VariantLayouts& layouts, Batch batch);

/// The same values, encoded as they would read back from any layout, so that digests can be compared.
Batch with_canonical_variants(const std::vector<Field>& fields, Batch batch);

}  // namespace icekeel::rows
