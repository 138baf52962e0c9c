#pragma once

#include "lab/spec.h"
#include "lab/spec_object.h"

namespace icekeel::lab {

/// The value of `key` times `scale`; at least one, unless the value is zero.
std::optional<std::int64_t> scaled_rows(const SpecObject& op, const std::string& key, std::int64_t most,
                                        double scale);

/// The keys that `create_table` and `ingest` share.
RowBatches parse_filling(const SpecObject& op, double scale);

/// Applies `format_version` and `compression`, which both `defaults` and `create_table` have.
void apply_table_defaults(const SpecObject& object, edit::TableDefinition& definition);

CreateStep parse_create_step(const SpecObject& op, const catalog::TableId& table,
                             edit::TableDefinition defaults, double scale);

}  // namespace icekeel::lab
