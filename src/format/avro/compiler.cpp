#include "format/avro/compiler.h"

#include <algorithm>
#include <unordered_map>

#include "base/error.h"

namespace icekeel::inline format::avro {
namespace {

void emit(const Node& node, const Wanted* wanted, Program& program);

bool fits(Kind kind, Shape shape) {
  switch (shape) {
    case Shape::integer: return kind == Kind::int32 || kind == Kind::int64;
    case Shape::boolean: return kind == Kind::boolean;
    case Shape::bytes: return kind == Kind::string || kind == Kind::bytes || kind == Kind::fixed;
    case Shape::scalar: return kind <= Kind::fixed;
    case Shape::record:
    case Shape::tuple: return kind == Kind::record;
    case Shape::list: return kind == Kind::array || kind == Kind::map;
  }
  return false;
}

/// Returns, for each member of a record, the wanted field that matches it, or null.
std::vector<const Wanted*> match(const std::vector<Member>& members, const Wanted& record) {
  std::unordered_map<int, std::size_t> by_id;
  std::unordered_map<std::string_view, std::size_t> by_name;
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (members[i].id) by_id.emplace(*members[i].id, i);
    by_name.emplace(members[i].name, i);
  }
  std::vector<const Wanted*> matched(members.size());
  std::vector<const Wanted*> pending;
  pending.reserve(record.parts.size());
  for (const Wanted& field : record.parts) pending.push_back(&field);

  const auto claim = [&](std::size_t member, const Wanted* field) {
    if (matched[member] != nullptr) return false;
    matched[member] = field;
    return true;
  };
  std::erase_if(pending, [&](const Wanted* field) {
    return by_id.contains(field->id) && claim(by_id[field->id], field);
  });
  std::erase_if(pending, [&](const Wanted* field) {
    return std::ranges::any_of(field->names, [&](const std::string& name) {
      return by_name.contains(name) && claim(by_name[name], field);
    });
  });
  if (record.shape == Shape::tuple && members.size() == record.parts.size()) {
    std::erase_if(pending, [&](const Wanted* field) { return claim(field - record.parts.data(), field); });
  }
  for (const Wanted* field : pending) {
    if (field->required) fail_invalid("it lacks the field '{}' (id {})", field->names.front(), field->id);
  }
  return matched;
}

void emit_record(const std::vector<Member>& members, const Wanted* wanted, Program& program) {
  const auto matched =
      wanted != nullptr ? match(members, *wanted) : std::vector<const Wanted*>(members.size());
  for (std::size_t i = 0; i < members.size(); ++i) emit(*members[i].type, matched[i], program);
  if (wanted == nullptr || wanted->shape != Shape::tuple) return;
  // A field that a tuple lacks reads as an empty record, which no scalar is, so it is not taken for null.
  for (const Wanted& field : wanted->parts) {
    if (!std::ranges::contains(matched, &field))
      program.push_back({.op = Op::read_fixed, .kind = Kind::record, .cell = field.cell});
  }
}

Program compile_item(const Node& list, const Wanted* item) {
  Program program;
  if (list.kind == Kind::array) {
    emit(*list.members.front().type, item, program);
  } else {
    const auto key = std::make_shared<const Node>(Node{.kind = Kind::string});
    emit_record({{.name = "key", .type = key}, {.name = "value", .type = list.members.front().type}}, item,
                program);
  }
  return program;
}

Step primitive_step(const Node& node, bool is_wanted) {
  const auto fixed = [&](std::size_t width) {
    return Step{.op = is_wanted ? Op::read_fixed : Op::skip_fixed, .width = width};
  };
  switch (node.kind) {
    case Kind::boolean: return {.op = is_wanted ? Op::read_boolean : Op::skip_fixed, .width = 1};
    case Kind::float32: return fixed(4);
    case Kind::float64: return fixed(8);
    case Kind::fixed: return fixed(node.size);
    case Kind::bytes:
    case Kind::string: return {.op = is_wanted ? Op::read_bytes : Op::skip_bytes};
    default: return {.op = is_wanted ? Op::read_long : Op::skip_longs, .width = 1};
  }
}

/// Joins neighbouring skips, and drops those of no bytes.
void push(Step step, Program& program) {
  const bool has_width = step.op == Op::skip_longs || step.op == Op::skip_fixed;
  if (has_width && !program.empty() && program.back().op == step.op) {
    program.back().width += step.width;
  } else if (!has_width || step.width > 0) {
    program.push_back(std::move(step));
  }
}

void emit(const Node& node, const Wanted* wanted, Program& program) {
  if (node.kind == Kind::null) return;
  if (node.kind == Kind::choice) {
    Step step{.op = Op::choose};
    for (const Member& branch : node.members) emit(*branch.type, wanted, step.programs.emplace_back());
    program.push_back(std::move(step));
    return;
  }
  if (wanted != nullptr && !fits(node.kind, wanted->shape)) {
    fail_invalid("the field '{}' (id {}) has the wrong type", wanted->names.front(), wanted->id);
  }
  if (node.kind == Kind::record) {
    emit_record(node.members, wanted, program);
    return;
  }
  Step step;
  if (fits(node.kind, Shape::list)) {
    step.op = Op::items;
    step.programs.push_back(compile_item(node, nullptr));
    if (wanted != nullptr) step.programs.push_back(compile_item(node, &wanted->parts.front()));
  } else {
    step = primitive_step(node, wanted != nullptr);
  }
  if (wanted != nullptr) {
    step.kind = node.kind;
    step.cell = wanted->cell;
    step.logical_type = node.logical_type;
  }
  push(std::move(step), program);
}

}  // namespace

Program compile(const Node& writer, const std::vector<Wanted>& fields) {
  return with_context("its Avro schema", [&] {
    if (writer.kind != Kind::record) fail_invalid("it is not a record");
    const Wanted record{.shape = Shape::record, .parts = fields};
    Program program;
    emit_record(writer.members, &record, program);
    return program;
  });
}

std::shared_ptr<const Program> Projection::program_for(std::string_view schema_json) {
  if (!last_program_ || schema_json != last_schema_json_) {
    auto program = std::make_shared<const Program>(compile(*parse_schema(schema_json), fields_));
    last_schema_json_ = schema_json;
    last_program_ = std::move(program);
  }
  return last_program_;
}

}  // namespace icekeel::inline format::avro
