#pragma once

#include <set>

#include "rows/file_traits.h"

namespace icekeel::rows {

/// How a Parquet file shreds the variants that have these ids. One that it stores whole is left out.
VariantLayouts read_variant_layouts(const std::shared_ptr<const io::InputFile>& input,
                                    const std::set<int>& variant_ids);

}  // namespace icekeel::rows
