#pragma once

#include <span>
#include <string>
#include <vector>

#include "table/table.h"

namespace icekeel::table {

/// The tables that a command's arguments name: each is `db.table`, a namespace, a glob, or the path of a
/// table, a metadata file or a whole warehouse. No arguments means the whole catalog.
///
/// The catalog is opened only if it is needed, and failing to open it throws. An argument that matches
/// nothing becomes a source with a `failure`.
std::vector<TableSource> select_tables(const catalog::Access& access, std::span<const std::string> arguments,
                                       std::span<const std::string> excluded_globs = {});

/// For commands that take exactly one table.
TableSource select_table(const catalog::Access& access, const std::string& argument);

/// For commands that change a table: `argument` must be its own name or path. A namespace, a glob or a
/// warehouse is refused even if it holds only one.
TableSource select_named_table(const catalog::Access& access, const std::string& argument);

/// Whether `argument` is the folder of a catalog or warehouse, not that of one table.
bool names_catalog_folder(const catalog::Access& access, const std::string& argument);

/// How many of these tables to load at once: more than `threads` if each waits on a network.
int tables_at_once(std::span<const TableSource> sources, int threads);

/// Whether a table's name is one of `patterns`, is in a namespace among them, or matches a glob among them.
bool is_named_by(const std::string& name, std::span<const std::string> patterns);

}  // namespace icekeel::table
