#include "io/aws/xml.h"

#include <fmt/format.h>

#include <pugixml.hpp>

namespace icekeel::io {
namespace {

/// No response from S3 or STS is half this deep.
constexpr int max_xml_depth = 12;

XmlElement convert(const pugi::xml_node& node, int depth) {
  XmlElement element{node.name(), node.text().get()};
  for (const pugi::xml_node& child : node.children()) {
    if (child.type() == pugi::node_element && depth < max_xml_depth)
      element.children.push_back(convert(child, depth + 1));
  }
  return element;
}

}  // namespace

const XmlElement* XmlElement::find(std::string_view wanted) const {
  for (const XmlElement& child : children) {
    if (child.name == wanted) return &child;
  }
  for (const XmlElement& child : children) {
    if (const XmlElement* found = child.find(wanted)) return found;
  }
  return nullptr;
}

std::string XmlElement::text_of(std::string_view wanted) const {
  const XmlElement* found = find(wanted);
  return found != nullptr ? found->text : "";
}

XmlElement parse_xml(std::string_view document) {
  pugi::xml_document parsed;
  const unsigned options = pugi::parse_default | pugi::parse_ws_pcdata_single;
  if (!parsed.load_buffer(document.data(), document.size(), options, pugi::encoding_utf8)) return {};
  return convert(parsed.document_element(), 0);
}

std::string xml_escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_special = std::string_view("<>&\"'").contains(c) || static_cast<unsigned char>(c) < 0x20;
    escaped += is_special ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return escaped;
}

}  // namespace icekeel::io
