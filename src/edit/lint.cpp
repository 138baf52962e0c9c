#include "edit/lint.h"

#include <algorithm>

#include "base/text.h"
#include "edit/alter/alter.h"

namespace icekeel::edit {
namespace {

const Field* namesake_of(const Field& field, const std::vector<Field>& fields) {
  const auto found = std::ranges::find_if(
      fields, [&](const Field& other) { return lowercase(other.name) == lowercase(field.name); });
  return found == fields.end() ? nullptr : &*found;
}

ColumnPath extended(ColumnPath path, const std::string& name) {
  path.push_back(name);
  return path;
}

class Linter {
 public:
  explicit Linter(const TableMetadata& table) : table_(table), schema_(table.current_schema()) {}

  std::vector<LintedChange> judge(const ProposedDefinition& proposed) && {
    for (const Alteration& alteration : proposed.renames) {
      const auto& rename = std::get<RenameColumn>(alteration);
      attempt(rename,
              {fmt::format("rename the column {} to {}", join(rename.column, "."), rename.name.back()),
               Verdict::breaks_readers, "Its values stay, but queries that use the old name fail."});
    }
    if (proposed.columns) compare(Schema(schema_).fields, *proposed.columns, {});
    if (proposed.partitioning) repartition(*proposed.partitioning);
    for (const ColumnPath& path : dropped_) {
      attempt(DropColumn{path}, {"drop the column " + join(path, "."), Verdict::breaks_readers,
                                 "Queries that name it fail, and its values are lost. If it is renamed, say "
                                 "so with --rename-column."});
    }
    return std::move(judged_);
  }

 private:
  void attempt(Alteration alteration, LintedChange judged) {
    accepted_.push_back(std::move(alteration));
    try {
      const AlterPlan plan = plan_alterations(table_, accepted_);
      schema_ = table_.current_schema();
      for (const TableUpdate& update : plan.updates) {
        if (const auto* add = std::get_if<AddSchema>(&update)) schema_ = add->schema;
        if (const auto* set = std::get_if<SetCurrentSchema>(&update);
            set != nullptr && table_.find_schema(set->schema_id) != nullptr)
          schema_ = *table_.find_schema(set->schema_id);
      }
      for (const std::string& warning : plan.warnings) {
        if (std::ranges::contains(warnings_, warning)) continue;
        warnings_.push_back(warning);
        judged.reason =
            (judged.verdict == Verdict::safe ? "" : judged.reason + " ") + "Beware: " + warning + ".";
        judged.verdict = Verdict::breaks_readers;
      }
    } catch (const Error& error) {
      accepted_.pop_back();
      judged.verdict = Verdict::impossible;
      // Advice that names a flag is for `alter`.
      judged.reason = trim(
          fmt::format("{}. {}", error.what(), error.next_step().contains("--") ? "" : error.next_step()));
    }
    judged_.push_back(std::move(judged));
  }

  void compare(const std::vector<Field>& old, const std::vector<Field>& wanted, const ColumnPath& parent) {
    std::vector<const Field*> kept;
    for (const Field& field : wanted) {
      const Field* before = namesake_of(field, old);
      if (before != nullptr && !std::ranges::contains(kept, before)) {
        kept.push_back(before);
        compare(*before, field, extended(parent, before->name));
        continue;
      }
      const bool shifts_others =
          std::ranges::any_of(std::span(&field, wanted.data() + wanted.size()),
                              [&](const Field& later) { return namesake_of(later, old) != nullptr; });
      attempt(AddColumn{parent, field},
              {fmt::format("add the column {} {}{}", join(extended(parent, field.name), "."),
                           to_string(field.type), field.required ? " not null" : ""),
               shifts_others ? Verdict::breaks_readers : Verdict::safe,
               shifts_others ? "It shifts the columns after it, and SELECT * goes by position. Add it last."
                             : "The rows already written read it as null, or as its default."});
    }
    for (const Field& field : old) {
      if (!std::ranges::contains(kept, &field)) dropped_.push_back(extended(parent, field.name));
    }
    if (!std::ranges::is_sorted(kept)) {
      judged_.push_back(
          {"reorder the columns" + (parent.empty() ? "" : " of " + join(parent, ".")),
           Verdict::breaks_readers,
           "No value changes, but SELECT * and INSERT without a list of columns go by position."});
    }
  }

  void compare(const Field& old, const Field& wanted, const ColumnPath& path) {
    const std::string name = join(path, ".");
    if (old.name != wanted.name) {
      attempt(RenameColumn{path, {wanted.name}},
              {fmt::format("rename the column {} to {}", name, wanted.name), Verdict::breaks_readers,
               "Readers that mind case no longer find it."});
    }
    if (old.type.is_nested() && old.type.kind == wanted.type.kind) {
      compare(old.type.fields, wanted.type.fields, path);
    } else if (to_string(old.type) != to_string(wanted.type)) {
      attempt(WidenColumn{path, wanted.type},
              {fmt::format("change {} from {} to {}", name, to_string(old.type), to_string(wanted.type)),
               Verdict::safe, "Every stored value reads as the wider type."});
    }
    if (old.required && !wanted.required) {
      attempt(MakeOptional{path}, {"allow nulls in the column " + name, Verdict::breaks_readers,
                                   "Readers may rely on its having a value."});
    } else if (wanted.required && !old.required) {
      judged_.push_back({"require the column " + name, Verdict::impossible,
                         "The rows already written may have nulls there."});
    }
    if (old.write_default != wanted.write_default) {
      const bool is_possible = table_.format_version > 2;
      judged_.push_back({"change the default of " + name, is_possible ? Verdict::safe : Verdict::impossible,
                         is_possible ? "It applies only to new rows." : "A default needs format version 3."});
    }
  }

  void repartition(const std::vector<PartitionTerm>& terms) {
    const auto term_text = [](const Transform& transform, const std::string& column) {
      return lowercase(describe(transform, column));
    };
    std::vector<std::string> wanted;
    for (const PartitionTerm& term : terms)
      wanted.push_back(term_text(term.transform, join(term.column, ".")));
    std::vector<std::string> present;
    for (const PartitionField& field : table_.default_spec().fields) {
      if (field.transform.kind == TransformKind::always_null) continue;
      present.push_back(term_text(
          field.transform,
          find_column(schema_, field.source_ids.at(0)).transform(&Column::name).value_or(field.name)));
      if (std::ranges::contains(wanted, present.back())) continue;
      attempt(DropPartitionField{{.column = {field.name}}},
              {"stop partitioning by " + present.back(), Verdict::safe,
               "Old files keep their partitions. Filters on it prune new ones less."});
    }
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if (std::ranges::contains(present, wanted[i])) continue;
      attempt(AddPartitionField{terms[i]},
              {"partition by " + wanted[i], Verdict::safe,
               "It applies to new files, and to old ones once they are compacted."});
    }
  }

  const TableMetadata& table_;
  /// The schema after the accepted changes.
  Schema schema_;
  std::vector<Alteration> accepted_;
  std::vector<std::string> warnings_;
  /// Columns are dropped last, when no partition field needs them.
  std::vector<ColumnPath> dropped_;
  std::vector<LintedChange> judged_;
};

}  // namespace

std::string_view to_string(Verdict verdict) {
  return verdict == Verdict::safe             ? "safe"
         : verdict == Verdict::breaks_readers ? "breaks-readers"
                                              : "impossible";
}

std::vector<LintedChange> lint_definition(const TableMetadata& table, const ProposedDefinition& proposed) {
  return Linter(table).judge(proposed);
}

}  // namespace icekeel::edit
