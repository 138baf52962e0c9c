#include "edit/alter/alteration.h"

#include "base/error.h"

namespace icekeel::edit {
namespace {

using Alterations = std::vector<Alteration>;

Position take_position(SqlTokens& tokens) {
  if (tokens.accept("first")) return {Position::Kind::first};
  if (tokens.accept("before")) return {Position::Kind::before, tokens.take_path()};
  if (tokens.accept("after")) return {Position::Kind::after, tokens.take_path()};
  if (!tokens.accept("last")) tokens.fail("FIRST, LAST, BEFORE a column or AFTER one");
  return {};
}

/// A list whose items each start with a column. `take` reads the rest of one.
template <Alteration (*take)(SqlTokens&, ColumnPath)>
Alterations each_column(std::string_view text) {
  SqlTokens tokens(text);
  Alterations alterations;
  do {
    alterations.push_back(take(tokens, tokens.take_path()));
  } while (tokens.accept(","));
  if (!tokens.at_end()) tokens.fail("a comma or the end");
  return alterations;
}

Alteration take_addition(SqlTokens& tokens, ColumnPath path) {
  Field field = take_column_rest(tokens, path.back());
  path.pop_back();
  const bool is_placed = !tokens.at_end() && !tokens.peek().is(",");
  return AddColumn{std::move(path), std::move(field), is_placed ? take_position(tokens) : Position{}};
}

template <typename Kind>
Alteration take_nothing(SqlTokens& /*tokens*/, ColumnPath path) {
  return Kind{std::move(path)};
}

Alteration take_renaming(SqlTokens& tokens, ColumnPath path) {
  if (!tokens.accept("to") && !tokens.accept("=")) tokens.fail("TO and the new name");
  return RenameColumn{std::move(path), tokens.take_path()};
}

Alteration take_mapping(SqlTokens& tokens, ColumnPath path) {
  if (!tokens.accept("to") && !tokens.accept("=")) tokens.fail("TO and a column of the table");
  return MapColumn{std::move(path), tokens.take_path()};
}

Alteration take_move(SqlTokens& tokens, ColumnPath path) {
  return MoveColumn{std::move(path), take_position(tokens)};
}

Alteration take_widening(SqlTokens& tokens, ColumnPath path) {
  if (!tokens.accept("to")) tokens.accept("type");
  return WidenColumn{std::move(path), take_type(tokens)};
}

Alteration take_new_default(SqlTokens& tokens, ColumnPath path) {
  tokens.accept("=");
  const std::size_t first = tokens.position();
  while (!tokens.at_end() && !tokens.peek().is(",")) tokens.take();
  if (tokens.position() == first) tokens.fail("a constant or NULL");
  return SetColumnDefault{std::move(path), tokens.source_between(first, tokens.position())};
}

Alteration take_comment(SqlTokens& tokens, ColumnPath path) {
  tokens.accept("=");
  if (tokens.peek().kind != TokenKind::string) tokens.fail("a comment in single quotes");
  return SetColumnComment{std::move(path), tokens.take().text};
}

template <typename Kind>
Alterations each_term(std::string_view text) {
  Alterations alterations;
  for (PartitionTerm& term : parse_partition_terms(text)) alterations.emplace_back(Kind{std::move(term)});
  return alterations;
}

Alterations parse_property(std::string_view text) {
  const auto equals = text.find('=');
  if (equals == std::string_view::npos || equals == 0)
    throw Error(ErrorKind::usage, "each value must be KEY=VALUE", "Repeat the flag for each key.");
  return {SetProperty{std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))}};
}

}  // namespace

const std::vector<AlterationSyntax>& alteration_syntaxes() {
  using Text = std::string_view;
  static const std::vector<AlterationSyntax> syntaxes = {
      {"add-column", "COLUMNS", "NAME TYPE [NOT NULL] [DEFAULT X] [COMMENT 'x'] [FIRST | AFTER NAME]",
       each_column<take_addition>},
      {"drop-column", "COLUMNS", "Old snapshots keep the values", each_column<take_nothing<DropColumn>>},
      {"rename-column", "CHANGES", "NAME TO NEW_NAME", each_column<take_renaming>},
      {"map-column", "CHANGES", "STORED_NAME TO NAME: for files without field ids",
       each_column<take_mapping>},
      {"move-column", "CHANGES", "NAME FIRST | LAST | BEFORE NAME | AFTER NAME", each_column<take_move>},
      {"widen-column", "CHANGES", "NAME TYPE: int to bigint, float to double, or a longer decimal",
       each_column<take_widening>},
      {"make-optional", "COLUMNS", "Allow nulls", each_column<take_nothing<MakeOptional>>},
      {"column-default", "CHANGES", "NAME = CONSTANT: the default for new rows; NULL for none",
       each_column<take_new_default>},
      {"column-comment", "CHANGES", "NAME = 'text'; '' for none", each_column<take_comment>},
      {"identifier", "COLUMNS", "The columns that identify a row, for upserts",
       [](Text text) { return Alterations{SetIdentifiers{parse_column_paths(text)}}; }},
      {"no-identifier", "", "No columns identify a row", [](Text) { return Alterations{SetIdentifiers{}}; }},
      {"add-partition-field", "TERMS", "Partition new files by these too, such as days(ts)",
       each_term<AddPartitionField>},
      {"drop-partition-field", "TERMS", "Stop partitioning by these, given as terms or by name",
       each_term<DropPartitionField>},
      {"sort-by", "TERMS", "The order for writers to keep, as in ORDER BY",
       [](Text text) { return Alterations{SortBy{parse_sort_terms(text)}}; }},
      {"unsorted", "", "Ask writers for no order", [](Text) { return Alterations{SortBy{}}; }},
      {"property", "KEY=VALUE", "Set a table property", parse_property},
      {"unset-property", "KEY", "Remove a table property",
       [](Text text) { return Alterations{UnsetProperty{std::string(text)}}; }},
  };
  return syntaxes;
}

}  // namespace icekeel::edit
