#include "format/avro/schema.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "format/json/json_reader.h"

namespace icekeel::inline format::avro {
namespace {

using NodePointer = std::shared_ptr<const Node>;

/// In the order of Kind.
constexpr std::array<std::string_view, 13> kind_names = {"null",   "boolean", "int",    "long",  "float",
                                                         "double", "bytes",   "string", "fixed", "enum",
                                                         "record", "array",   "map"};

std::optional<Kind> kind_named(std::string_view name) {
  const auto* const found = std::ranges::find(kind_names, name);
  if (found == kind_names.end()) return std::nullopt;
  return static_cast<Kind>(found - kind_names.begin());
}

std::optional<int> field_id(const JsonObject& field) {
  const auto id = field.find("field-id");
  if (!id) return std::nullopt;
  if (!id->is_string()) return as_int(*id, "field-id");
  const auto number = parse_integer(as_text(*id, "field-id"));
  return number && std::in_range<int>(*number) ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

void add_member(Node& node, Member member) {
  node.depth = std::max(node.depth, member.type->depth + 1);
  node.nodes += member.type->nodes;
  // An optional type takes two levels here: the union and the type.
  if (node.depth > 2 * limits::nesting_depth)
    fail_invalid("types are nested over {} deep", limits::nesting_depth);
  if (node.nodes > limits::avro_schema_nodes) fail_invalid("it has over {} types", limits::avro_schema_nodes);
  node.members.push_back(std::move(member));
}

/// Its recursion is bounded by the depth that JsonDocument allows.
class Parser {
 public:
  NodePointer parse(JsonElement element, const std::string& space) {
    if (element.is_string()) return by_name(as_text(element, "type"), space);
    if (!element.is_array()) return parse_object(JsonObject(element, "a type"), space);
    Node choice{.kind = Kind::choice};
    for (const JsonElement branch : as_array(element, "a union"))
      add_member(choice, {.type = parse(branch, space)});
    return std::make_shared<const Node>(std::move(choice));
  }

 private:
  static std::string full_name(std::string_view name, const std::string& space) {
    return name.contains('.') || space.empty() ? std::string(name) : space + "." + std::string(name);
  }

  NodePointer by_name(std::string_view name, const std::string& space) {
    if (const auto kind = kind_named(name); kind && *kind <= Kind::string) {
      return std::make_shared<const Node>(Node{.kind = *kind});
    }
    auto found = named_.find(full_name(name, space));
    if (found == named_.end()) found = named_.find(name);
    if (found == named_.end()) fail_invalid("the type '{}' is undefined or recursive", name.substr(0, 100));
    return found->second;
  }

  NodePointer parse_object(const JsonObject& object, const std::string& space) {
    const JsonElement type = object.at("type");
    const auto kind = type.is_string() ? kind_named(as_text(type, "type")) : std::nullopt;
    if (!kind) return parse(type, space);

    Node node{.kind = *kind, .logical_type = object.optional_text("logicalType").value_or("")};
    if (node.logical_type == "decimal") {
      node.precision = object.optional_integer("precision").value_or(0);
      node.scale = object.optional_integer("scale").value_or(0);
    }
    const bool is_named = *kind == Kind::record || *kind == Kind::fixed || *kind == Kind::enumeration;
    const std::string name = is_named ? full_name(object.optional_text("name").value_or(""),
                                                  object.optional_text("namespace").value_or(space))
                                      : "";
    if (*kind == Kind::record) {
      parse_fields(object, name.contains('.') ? name.substr(0, name.rfind('.')) : "", node);
    } else if (*kind == Kind::array || *kind == Kind::map) {
      add_member(node, {.type = parse(object.at(*kind == Kind::array ? "items" : "values"), space)});
    } else if (*kind == Kind::fixed) {
      if (object.integer("size") < 0) fail_invalid("a fixed has a negative size");
      node.size = static_cast<std::size_t>(object.integer("size"));
    }
    auto parsed = std::make_shared<const Node>(std::move(node));
    if (is_named) named_[name] = parsed;
    return parsed;
  }

  void parse_fields(const JsonObject& record, const std::string& space, Node& node) {
    for (const JsonElement element : as_array(record.at("fields"), "fields")) {
      const JsonObject field(element, "a field");
      add_member(node,
                 {.name = field.text("name"), .id = field_id(field), .type = parse(field.at("type"), space)});
    }
  }

  std::map<std::string, NodePointer, std::less<>> named_;
};

}  // namespace

std::shared_ptr<const Node> parse_schema(std::string_view json) {
  return with_context("its Avro schema", [&] {
    const JsonDocument document(json);
    return Parser().parse(document.root(), "");
  });
}

std::string escape_name(std::string_view name) {
  std::string escaped;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (escaped.empty() && std::isdigit(byte) != 0) escaped += '_';
    // Java counts letters beyond ASCII as legal.
    const bool legal = std::isalnum(byte) != 0 || c == '_' || byte >= 0x80;
    escaped += legal ? std::string(1, c) : fmt::format("_x{:X}", byte);
  }
  return escaped;
}

}  // namespace icekeel::inline format::avro
