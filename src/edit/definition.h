#pragma once

// The rules that a table's schema, partitioning, sort order and properties must keep, whether they are
// created or altered. Every failure is a usage error.

#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "edit/ddl.h"
#include "format/metadata.h"

namespace icekeel::edit {

/// Throws the usage error for a broken rule.
[[noreturn]] void refuse(std::string cause, std::string next_step);

/// Numbers `fields` and all inside them after `last_id`, which it advances. A struct's own fields come before
/// their children, as in Java.
void assign_field_ids(std::span<Field> fields, int& last_id);

/// Rejects empty or clashing names, empty structs, invalid identifier fields, and types and defaults that
/// need a later format version. A column that is unchanged from `before` is not checked, so that another
/// writer's irregularity does not block every change.
void check_schema(const Schema& schema, int format_version, const Schema& before = {});

/// The result has no field id yet. `is_evolution` adds the parameter to the default name of a bucket or
/// truncate field, as Java does.
PartitionField bind_partition_term(const PartitionTerm& term, const Schema& schema, bool is_evolution);
/// Refuses a field that is there twice, and a name that another field or a different column has.
void check_spec(const PartitionSpec& spec, const Schema& schema);

/// The result has no order id yet.
SortOrder bind_sort_terms(std::span<const SortTerm> terms, const Schema& schema);

/// Refuses keys that are reserved, and values that would stop other engines from committing.
void check_properties(const Properties& properties, const Schema& schema);

}  // namespace icekeel::edit
