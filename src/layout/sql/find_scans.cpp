#include "layout/sql/find_scans.h"

#include <algorithm>
#include <ranges>

#include "base/json/access.h"
#include "base/json/json.h"
#include "base/text.h"
#include "layout/sql/filters.h"

namespace icekeel::layout {
namespace {

/// A CTE is followed once for each use, so a short query can stand for a huge one.
constexpr std::int64_t max_steps = 200'000;
constexpr int max_query_depth = 200;

using Names = std::vector<std::string>;

/// The column of a scan whose values a query's column has. The path of a `*` is empty.
struct Origin {
  std::size_t scan = 0;
  ColumnMatch column;
};

/// A column of a table or subquery. A `*` has no name, and a computed column no origin.
struct Output {
  std::optional<std::string> name;
  std::vector<Origin> origins;
};

/// One item of a FROM clause.
struct Relation {
  std::string alias;
  std::vector<Output> outputs;
};
using Scope = std::vector<Relation>;

Names lowercase_names(const Json& list) {
  Names names;
  for (const Json& name : list) names.push_back(lowercase(name.get<std::string>()));
  return names;
}

Names names_of(const Json& reference) {
  return lowercase_names(list_or_empty(reference, "column_names"));
}

/// A column of that name hides whatever a `*` may hold.
std::vector<Origin> look_up(std::span<const Relation> relations, std::span<const std::string> path) {
  std::vector<Origin> named;
  std::vector<Origin> starred;
  bool is_named = false;
  for (const Relation& relation : relations) {
    for (const auto& [name, origins] : relation.outputs) {
      if (name && *name != path.front()) continue;
      is_named |= name.has_value();
      for (Origin origin : origins) {
        origin.column.path.append_range(path.subspan(name ? 1 : 0));
        (name ? named : starred).push_back(std::move(origin));
      }
    }
  }
  return is_named ? named : starred;
}

std::vector<Origin> resolve(const Scope& scope, std::span<const std::string> path) {
  for (std::size_t qualifier = 1; qualifier < path.size(); ++qualifier) {
    const auto found = std::ranges::find(scope, path[qualifier - 1], &Relation::alias);
    if (found != scope.end()) return look_up({&*found, 1}, path.subspan(qualifier));
  }
  return look_up(scope, path);
}

/// Calls `visit` for each object in a syntax tree, and looks inside it if that returns true.
void walk(const Json& tree, const std::function<bool(const Json&)>& visit) {
  if (!tree.is_structured() || (tree.is_object() && !visit(tree))) return;
  for (const Json& part : tree) walk(part, visit);
}

/// Which rows such a query gives depends on the rows that a filter above it would drop.
bool blocks_filters(const Json& node) {
  bool blocks = node.contains("qualify") || node.contains("sample");
  for (const Json& modifier : list_or_empty(node, "modifiers"))
    blocks |= text_or_empty(modifier, "type").starts_with("LIMIT");
  walk(member_or_null(node, "select_list"), [&](const Json& part) {
    blocks |= text_or_empty(part, "class") == "WINDOW";
    return !part.contains("subquery");
  });
  return blocks;
}

bool has_star(std::span<const Output> outputs) {
  return std::ranges::any_of(outputs, [](const Output& output) { return !output.name; });
}

/// The position of a column after a `*` is unknown, so a list of new names cannot be followed there.
void rename(std::vector<Output>& outputs, const Json& names) {
  if (!names.empty() && has_star(outputs)) outputs.clear();
  for (auto [output, name] : std::views::zip(outputs, lowercase_names(names))) output.name = name;
}

class ScanFinder {
 public:
  explicit ScanFinder(const ConstantContext& context) : context_(context) {}

  std::vector<TableScan> find(const Json& statement) && {
    const std::vector<Output> outputs = read_query(member_or_null(statement, "node"), nullptr);
    std::set<std::string> names;
    walk(statement, [&](const Json& part) {
      names.insert_range(names_of(part));
      return true;
    });
    const bool reads_all = has_star(outputs);
    for (auto [scan, terms] : std::views::zip(scans_, terms_)) {
      scan.filter = all_of(std::move(terms));
      take_steps(std::ssize(names) / 10);
      if (!reads_all) scan.names = names;
    }
    return std::move(scans_);
  }

 private:
  /// A CTE, in a list of those that are in scope.
  struct Definition {
    std::string name;
    const Json* body = nullptr;
    std::shared_ptr<const Definition> earlier;
  };
  using Definitions = std::shared_ptr<const Definition>;
  /// Pairs of column references that a join holds equal.
  using Equalities = std::vector<std::pair<Names, Names>>;

  void take_steps(std::int64_t count) {
    steps_ += count;
    if (steps_ > max_steps || depth_ > max_query_depth) fail_invalid("the query is too complex");
  }

  std::vector<Output> read_query(const Json& node, Definitions defined) {
    take_steps(1);
    ++depth_;
    for (const Json& entry : list_or_empty(member_or_null(node, "cte_map"), "map")) {
      take_steps(1);
      defined = std::make_shared<const Definition>(lowercase(text_or_empty(entry, "key")),
                                                   &member_or_null(entry, "value"), defined);
    }
    std::vector<Output> outputs =
        node.contains("left") ? read_union(node, defined) : read_select(node, defined);
    if (blocks_filters(node)) {
      for (Output& output : outputs) output.origins.clear();
    }
    --depth_;
    return outputs;
  }

  std::vector<Output> read_union(const Json& node, const Definitions& defined) {
    std::vector<Output> outputs = read_query(member_or_null(node, "left"), defined);
    for (auto [left, right] : std::views::zip(outputs, read_query(member_or_null(node, "right"), defined))) {
      if (left.name.has_value() == right.name.has_value()) left.origins.append_range(right.origins);
    }
    return outputs;
  }

  std::vector<Output> read_select(const Json& node, const Definitions& defined) {
    Equalities equalities;
    const Scope scope = read_from(member_or_null(node, "from_table"), defined, equalities);
    note_equalities(member_or_null(node, "where_clause"), equalities);
    for (const char* clause : {"where_clause", "having"})
      push_down(member_or_null(node, clause), scope, scope, equalities);
    for (const char* clause : {"select_list", "where_clause", "having"})
      read_subqueries(member_or_null(node, clause), defined);
    std::vector<Output> outputs;
    for (const Json& item : list_or_empty(node, "select_list")) {
      const std::string alias = lowercase(text_or_empty(item, "alias"));
      if (is_column_reference(item)) {
        outputs.push_back({alias.empty() ? names_of(item).back() : alias, resolve(scope, names_of(item))});
      } else if (text_or_empty(item, "class") != "STAR") {
        outputs.push_back({alias});
      } else {
        const std::string table = lowercase(text_or_empty(item, "relation_name"));
        for (const Relation& relation : scope) {
          if (table.empty() || table == relation.alias) outputs.append_range(relation.outputs);
        }
      }
      take_steps(1 + (std::ssize(outputs) / 100) +
                 (outputs.empty() ? 0 : std::ssize(outputs.back().origins)));
    }
    return outputs;
  }

  void read_subqueries(const Json& expression, const Definitions& defined) {
    walk(expression, [&](const Json& part) {
      if (part.contains("node")) read_query(part.at("node"), defined);
      return !part.contains("node");
    });
  }

  Scope read_from(const Json& item, const Definitions& defined, Equalities& equalities) {
    const std::string type = text_or_empty(item, "type");
    if (type == "JOIN") return read_join(item, defined, equalities);
    const std::string name = lowercase(text_or_empty(item, "table_name"));
    Relation relation{item.contains("alias") ? lowercase(text_or_empty(item, "alias")) : name};
    if (type == "BASE_TABLE") {
      relation.outputs = read_table(item, name, defined);
    } else if (type == "SUBQUERY") {
      relation.outputs = read_query(value_at_path(item, "/subquery/node"), defined);
    } else {
      read_subqueries(item, defined);
    }
    rename(relation.outputs, list_or_empty(item, "column_name_alias"));
    return {std::move(relation)};
  }

  std::vector<Output> read_table(const Json& item, const std::string& name, const Definitions& defined) {
    for (const Definition* cte = defined.get(); cte != nullptr && !item.contains("schema_name");
         cte = cte->earlier.get()) {
      if (cte->name != name) continue;
      std::vector<Output> outputs = read_query(value_at_path(*cte->body, "/query/node"), cte->earlier);
      rename(outputs, list_or_empty(*cte->body, "aliases"));
      return outputs;
    }
    take_steps(100);
    TableScan& scan = scans_.emplace_back();
    terms_.emplace_back();
    for (const char* part : {"catalog_name", "schema_name", "table_name"}) {
      // Trino writes a nested namespace as one name.
      if (item.contains(part)) scan.table.append_range(split(lowercase(text_or_empty(item, part)), '.'));
    }
    return {{std::nullopt, {{scans_.size() - 1}}}};
  }

  /// An ON clause filters the sides whose rows the join does not preserve.
  Scope read_join(const Json& join, const Definitions& defined, Equalities& equalities) {
    const std::string type = text_or_empty(join, "join_type");
    const Json& on = member_or_null(join, "condition");
    Scope scope = read_from(member_or_null(join, "left"), defined, equalities);
    const std::size_t left_size = scope.size();
    scope.append_range(read_from(member_or_null(join, "right"), defined, equalities));
    const bool keeps_left = type == "LEFT" || type == "FULL" || type == "OUTER" || type == "ANTI";
    const bool keeps_right = type == "RIGHT" || type == "FULL" || type == "OUTER";
    if (!keeps_left && !keeps_right) note_equalities(on, equalities);
    const std::span left = std::span(scope).first(left_size);
    const std::span right = std::span(scope).subspan(left_size);
    if (!keeps_left) push_down(on, scope, left, equalities);
    if (!keeps_right) push_down(on, scope, right, equalities);
    read_subqueries(on, defined);
    if (keeps_left) mark_padded(right);
    if (keeps_right) mark_padded(left);
    return scope;
  }

  static void mark_padded(std::span<Relation> relations) {
    for (Relation& relation : relations) {
      for (Output& output : relation.outputs) {
        for (Origin& origin : output.origins) origin.column.is_padded = true;
      }
    }
  }

  static void note_equalities(const Json& condition, Equalities& equalities) {
    const std::string type = text_or_empty(condition, "type");
    const Json& left = member_or_null(condition, "left");
    const Json& right = member_or_null(condition, "right");
    if (type == "COMPARE_EQUAL" && is_column_reference(left) && is_column_reference(right))
      equalities.emplace_back(names_of(left), names_of(right));
    if (type != "CONJUNCTION_AND") return;
    for (const Json& child : list_or_empty(condition, "children")) note_equalities(child, equalities);
  }

  void push_down(const Json& condition, const Scope& scope, std::span<const Relation> targets,
                 const Equalities& equalities) {
    if (condition.is_null()) return;
    std::set<std::size_t> scans;
    for (const Relation& relation : targets) {
      for (const Output& output : relation.outputs)
        scans.insert_range(output.origins | std::views::transform(&Origin::scan));
    }
    for (const std::size_t scan : scans) {
      const auto columns_of = [&](const Json& reference) {
        const Names names = names_of(reference);
        std::vector<Origin> origins = resolve(scope, names);
        for (const auto& [left, right] : equalities) {
          if (left == names || right == names)
            origins.append_range(resolve(scope, left == names ? right : left));
        }
        take_steps(1 + std::ssize(origins));
        std::vector<ColumnMatch> columns;
        for (Origin& origin : origins) {
          if (origin.scan == scan && !std::ranges::contains(columns, origin.column.path, &ColumnMatch::path))
            columns.push_back(std::move(origin.column));
        }
        return columns;
      };
      terms_[scan].push_back(filter_of(condition, columns_of, context_));
    }
  }

  const ConstantContext& context_;
  std::vector<TableScan> scans_;
  /// For each scan, the conditions that reach it.
  std::vector<std::vector<Filter>> terms_;
  std::int64_t steps_ = 0;
  int depth_ = 0;
};

}  // namespace

std::vector<TableScan> find_scans(const Json& statement, const ConstantContext& context) {
  return ScanFinder(context).find(statement);
}

}  // namespace icekeel::layout
