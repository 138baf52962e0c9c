#include "advisor/answer_check.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "health/knowledge/knowledge.h"

namespace icekeel {
namespace {

constexpr auto no_place = std::string_view::npos;

bool is_digit_at(std::string_view text, std::size_t at) {
  return at < text.size() && text[at] >= '0' && text[at] <= '9';
}

bool is_word_at(std::string_view text, std::size_t at) {
  return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
}

struct Figure {
  std::string text;
  double value = 0;
  /// Half of its last digit.
  double margin = 0.5;
  /// What its unit may stand for, in bytes, milliseconds or a share.
  std::vector<double> scales = {1};
};

std::vector<double> scales_of(std::string unit) {
  unit = lowercase(unit);
  if (unit.size() > 3 && unit.ends_with('s')) unit.pop_back();
  constexpr std::string_view prefixes = "kmgt";
  const std::size_t power = unit.empty() ? no_place : prefixes.find(unit[0]);
  if (power != no_place && (unit.substr(1) == "b" || unit.substr(1) == "ib"))
    return {std::pow(1024, power + 1), std::pow(1000, power + 1)};
  constexpr std::array<std::pair<std::string_view, double>, 14> units = {{{"%", 0.01},
                                                                          {"percent", 0.01},
                                                                          {"k", 1e3},
                                                                          {"thousand", 1e3},
                                                                          {"m", 1e6},
                                                                          {"million", 1e6},
                                                                          {"billion", 1e9},
                                                                          {"s", second_ms},
                                                                          {"second", second_ms},
                                                                          {"minute", minute_ms},
                                                                          {"h", hour_ms},
                                                                          {"hour", hour_ms},
                                                                          {"day", day_ms},
                                                                          {"x", 1}}};
  const auto found = std::ranges::find(units, unit, &std::pair<std::string_view, double>::first);
  return found == units.end() ? std::vector<double>() : std::vector{found->second};
}

/// Those that stand alone: not the 3 of "v3", nor a part of an id, nor the number of an item of a list.
std::vector<Figure> figures_in(std::string_view text) {
  std::vector<Figure> figures;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = at;
    if (!is_digit_at(text, at)) {
      for (++at; is_word_at(text, start) && is_word_at(text, at);) ++at;
      continue;
    }
    std::string digits;
    const auto is_separator = [&] {
      return text[at] == ',' && is_digit_at(text, at + 1) && is_digit_at(text, at + 2) &&
             is_digit_at(text, at + 3) && !is_digit_at(text, at + 4);
    };
    for (; at < text.size() && (is_digit_at(text, at) || is_separator() ||
                                (text[at] == '.' && is_digit_at(text, at + 1) && !digits.contains('.')));
         ++at) {
      if (text[at] != ',') digits += text[at];
    }
    const std::size_t number_end = at;
    const std::size_t unit_start = at + (text.substr(at).starts_with(' ') ? 1 : 0);
    std::size_t unit_end = unit_start + (text.substr(unit_start).starts_with('%') ? 1 : 0);
    while (!text.substr(unit_start).starts_with('%') && is_word_at(text, unit_end)) ++unit_end;
    const std::vector<double> scales = scales_of(std::string(text.substr(unit_start, unit_end - unit_start)));
    if (!scales.empty() || unit_start == number_end) at = unit_end;
    const bool is_id = scales.empty() && at > number_end;
    const std::string_view before = text.substr(0, start).substr(text.substr(0, start).rfind('\n') + 1);
    const bool is_marker =
        before.find_first_not_of(" \t#*") == no_place && text.substr(number_end, 1).find_first_of(".)") == 0;
    const auto value = parse_number(digits);
    if (is_id || is_marker || !value) continue;
    const std::size_t decimals = digits.contains('.') ? digits.size() - digits.find('.') - 1 : 0;
    figures.push_back({std::string(text.substr(start, at - start)), *value, 0.5 / std::pow(10, decimals)});
    if (!scales.empty()) figures.back().scales = scales;
  }
  return figures;
}

/// Removes the links from `text`, and returns them.
std::vector<std::string> take_links(std::string& text) {
  std::vector<std::string> links;
  for (const std::string_view opening : {"http://", "https://", "www."}) {
    const std::string lower = lowercase(text);
    for (std::size_t at = 0; (at = lower.find(opening, at)) != no_place;) {
      const std::size_t end = std::min(text.find_first_of(" \t\n)]>\"'`", at), text.size());
      const std::size_t length = text.find_last_not_of(".,;:!?*", end - 1) + 1 - at;
      links.push_back(text.substr(at, length));
      text.replace(at, length, length, ' ');
      at = std::max(end, at + 1);
    }
  }
  return links;
}

bool is_cited(const std::string& link) {
  return std::ranges::any_of(all_practices(), [&](const Practice& practice) {
    return std::ranges::any_of(practice.sources, [&](const Citation& source) {
      return link == source.url || link == source.url.substr(0, source.url.find('#'));
    });
  });
}

std::string in_single_spaces(std::string_view text) {
  std::vector<std::string> words = split(replace_all(text, "\t", " "), ' ');
  std::erase(words, "");
  if (!words.empty() && words.front() == "$") words.erase(words.begin());
  return join(words, " ");
}

/// Where something that reads as a command starts. In prose, only what could not be a sentence does.
std::size_t command_start(std::string_view text, bool is_code) {
  static const std::vector<std::string> openings = [] {
    std::vector<std::string> all = {"spark-sql ", "aws s3",       "aws glue ",   "rm -",
                                    "CALL ",      "ALTER TABLE ", "DROP TABLE ", "DELETE FROM ",
                                    "TRUNCATE ",  "VACUUM ",      "OPTIMIZE "};
    for (const char* verb :
         {"fix", "apply", "approve", "compact", "expire", "orphans", "quarantine", "rollback", "drop",
          "delete", "update", "alter", "ref", "upgrade", "load", "merge", "register", "rename", "-"})
      all.push_back(fmt::format("icekeel {}", verb));
    return all;
  }();
  std::size_t first = no_place;
  for (const std::string& opening : openings) {
    const std::size_t at = is_code ? lowercase(text).find(lowercase(opening)) : text.find(opening);
    const bool is_plural = !is_code && at != no_place && opening.starts_with("icekeel") &&
                           !opening.ends_with('-') && is_word_at(text, at + opening.size());
    if (!is_plural) first = std::min(first, at);
  }
  // A name or a property has no spaces, and a setting has an equals sign.
  const bool is_sentence = is_code && trim(text).contains(' ') &&
                           std::isalpha(static_cast<unsigned char>(trim(text)[0])) != 0 &&
                           !split(trim(text), ' ')[0].contains('=') && !text.contains(" = ");
  return is_code && (first != no_place || is_sentence) ? 0 : first;
}

}  // namespace

void Grounds::add_figures(std::string_view text) {
  for (const Figure& figure : figures_in(text)) {
    for (const double scale : figure.scales) figures_.insert(figure.value * scale);
  }
}

void Grounds::add_output(const Json& output) {
  if (output.is_number()) figures_.insert(std::abs(output.get<double>()));
  if (output.is_string()) add_figures(output.get_ref<const std::string&>());
  if (output.is_array()) figures_.insert(static_cast<double>(output.size()));
  if (output.is_object() && output.contains("command") && output["command"].is_string())
    commands_.insert(in_single_spaces(output["command"].get<std::string>()));
  for (auto member = output.begin(); output.is_structured() && member != output.end(); ++member)
    add_output(*member);
}

bool Grounds::knows_command(const std::string& command, bool is_code) const {
  if (command.starts_with("icekeel explain ") && split(command, ' ').size() == 3) return true;
  return std::ranges::any_of(commands_, [&](const std::string& known) {
    if (command == known || is_code || !command.starts_with(known)) return command == known;
    // In prose a sentence may go on, but a flag, a longer name or another command may not.
    const std::string rest = command.substr(known.size());
    return !is_word_at(rest, 0) && !is_word_at(rest, rest.starts_with(' ') ? no_place : 1) &&
           !rest.contains(" -") && rest.find_first_of("|&>;") == no_place &&
           command_start(rest, /*is_code=*/false) == no_place;
  });
}

std::vector<Doubt> Grounds::doubts_in(std::string_view answer) const {
  std::vector<Doubt> doubts;
  const auto doubt = [&](Doubt found) {
    if (!std::ranges::contains(doubts, found)) doubts.push_back(std::move(found));
  };
  std::string text = replace_all(answer, "\\\n", " ");
  std::string prose;
  bool is_fenced = false;
  for (const std::string& line : split(text, '\n')) {
    const bool is_fence = trim(line).starts_with("```") && line.find("```") == line.rfind("```");
    is_fenced = is_fenced != is_fence;
    if (is_fence || (is_fenced && (trim(line).starts_with('#') || trim(line).starts_with("--")))) continue;
    bool is_code = is_fenced;
    for (const std::string& part : is_fenced ? std::vector{line} : split(line, '`')) {
      const std::size_t start = command_start(part, is_code);
      const std::string command = start == no_place ? "" : in_single_spaces(part.substr(start));
      if (start != no_place && !knows_command(command, is_code)) doubt({"command", command});
      if (start == no_place || !is_code) prose += part;
      is_code = !is_code;
    }
    prose += '\n';
  }
  for (const std::string& link : take_links(text)) {
    if (!is_cited(link)) doubt({"link", link});
  }
  take_links(prose);
  for (const std::string& known : commands_) prose = replace_all(prose, known, "");
  for (const Figure& figure : figures_in(prose)) {
    const auto is_near_one = [&](double scale) {
      const auto least = figures_.lower_bound((figure.value - figure.margin) * scale);
      return least != figures_.end() && *least <= (figure.value + figure.margin) * scale;
    };
    if (std::ranges::none_of(figure.scales, is_near_one)) doubt({"figure", figure.text});
  }
  return doubts;
}

}  // namespace icekeel
