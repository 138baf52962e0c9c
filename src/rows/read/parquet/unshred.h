#pragma once

#include "rows/batch.h"

namespace icekeel::rows {

/// Reconstructs whole variants from a struct of `metadata`, `value` and optionally `typed_value`, as
/// Parquet's Variant Shredding spec describes.
ArrayPtr unshred_variants(const arrow::Array& stored);

}  // namespace icekeel::rows
