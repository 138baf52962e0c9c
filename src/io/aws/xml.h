#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace icekeel::io {

/// An element of a service's reply. Attributes are dropped.
struct XmlElement {
  std::string name;
  std::string text;
  std::vector<XmlElement> children;

  /// The first element of that name, at any depth, or null.
  const XmlElement* find(std::string_view wanted) const;
  /// Returns the text of that element, or empty if there is none.
  std::string text_of(std::string_view wanted) const;
};

/// Returns the root element, which has no name if `document` is not XML.
XmlElement parse_xml(std::string_view document);

std::string xml_escape(std::string_view text);

}  // namespace icekeel::io
