#pragma once

#include "rows/batch.h"

namespace icekeel::rows {

/// A struct of `metadata`, `value` and perhaps `typed_value`, as whole variants: what a writer shredded into
/// typed columns is put back, as Parquet's Variant Shredding says.
ArrayPtr unshred_variants(const arrow::Array& stored);

}  // namespace icekeel::rows
