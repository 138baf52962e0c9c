#include "advisor/answer_check.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "base/json/json.h"
#include "base/text.h"
#include "base/units.h"
#include "diagnosis/knowledge/knowledge.h"

namespace icekeel::advisor {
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
  /// Half of the figure's last digit, to allow for rounding.
  double margin = 0.5;
  /// What its unit may stand for, in bytes, milliseconds or a share.
  std::vector<double> scales = {1};

  bool is_ratio() const { return text.ends_with('%') || text.ends_with("percent") || text.ends_with('x'); }
};

std::vector<double> scales_of(std::string unit) {
  unit = lowercase(unit);
  if (unit.size() > 2 && unit.ends_with('s')) unit.pop_back();
  if (unit.ends_with("byte")) unit.resize(unit.size() - 3);
  constexpr std::string_view prefixes = "kmgt";
  const std::size_t power = unit.empty() ? no_place : prefixes.find(unit[0]);
  if (power != no_place && (unit.substr(1) == "b" || unit.substr(1) == "ib"))
    return {std::pow(1024, power + 1), std::pow(1000, power + 1)};
  constexpr std::array<std::pair<std::string_view, double>, 17> units = {{{"%", 0.01},
                                                                          {"b", 1},
                                                                          {"min", minute_ms},
                                                                          {"d", day_ms},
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

/// Finds standalone numbers: not the 3 of "v3", a part of an id, or the number of a list item.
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
    const std::string_view word = text.substr(start, unit_end - start);
    const bool is_id = scales.empty() && unit_start == number_end && unit_end > number_end &&
                       word.size() >= 4 && word.find_first_not_of("0123456789abcdef") == no_place;
    if (!scales.empty() || is_id) at = unit_end;
    const std::string_view before = text.substr(0, start).substr(text.substr(0, start).rfind('\n') + 1);
    const bool is_marker = digits.size() <= 2 && before.find_first_not_of(" \t#*") == no_place &&
                           text.substr(number_end, 1).find_first_of(".)") == 0;
    const auto value = parse_number(digits);
    if (is_id || is_marker || !value) continue;
    const std::size_t decimals = digits.contains('.') ? digits.size() - digits.find('.') - 1 : 0;
    figures.push_back({std::string(text.substr(start, at - start)), *value, 0.5 / std::pow(10, decimals)});
    if (!scales.empty()) figures.back().scales = scales;
    if (text.substr(at).starts_with('T') && is_digit_at(text, at + 1)) ++at;  // Between a date and its time.
  }
  return figures;
}

bool is_link(const std::string& word) {
  const std::string lower = lowercase(word);
  for (const char* opening : {"http://", "https://", "ftp://", "www.", "//"}) {
    if (lower.starts_with(opening) && lower.size() > std::strlen(opening)) return true;
  }
  const std::string host = lower.substr(0, lower.find('/'));
  return host != lower && is_word_at(host, 0) && host.contains('.') && host.size() - host.rfind('.') > 2 &&
         host.find_first_not_of("abcdefghijklmnopqrstuvwxyz.-") == no_place;
}

/// Removes the links from `text`, and returns them.
std::vector<std::string> take_links(std::string& text) {
  const auto ends_word = [](char c) {
    return c <= ' ' || c > '~' || std::string_view("()[]<>\"'`*=").contains(c);
  };
  std::vector<std::string> links;
  for (auto start = text.begin(); start != text.end();) {
    const auto end = std::find_if(start, text.end(), ends_word);
    std::string word(start, end);
    word.resize(word.find_last_not_of(".,;:!?") + 1);
    word.erase(0, lowercase(word).contains(":http") ? lowercase(word).find(":http") + 1 : 0);
    if (is_link(word)) {
      links.push_back(word);
      std::fill(start, end, ' ');
    }
    start = end == text.end() ? end : end + 1;
  }
  return links;
}

bool is_cited(const std::string& link) {
  const auto plain = [](const std::string& url) {
    return replace_all(replace_all(url.contains('#') ? url : url + "#", "/#", "#"), "https://", "");
  };
  return std::ranges::any_of(diagnosis::all_practices(), [&](const diagnosis::Practice& practice) {
    return std::ranges::any_of(practice.sources, [&](const diagnosis::Citation& source) {
      return plain(link) == plain(source.url) ||
             plain(link) == plain(source.url.substr(0, source.url.find('#')));
    });
  });
}

std::string in_single_spaces(std::string_view text) {
  std::vector<std::string> words = split(replace_all(text, "\t", " "), ' ');
  std::erase(words, "");
  if (!words.empty() && words.front() == "$") words.erase(words.begin());
  return join(words, " ");
}

bool is_plain_word(std::string_view word) {
  return word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == no_place;
}

/// The mere name of a command, or `explain` with a topic.
bool is_harmless(const std::string& command) {
  const std::vector<std::string> words = split(command, ' ');
  return words.size() >= 2 && words[0] == "icekeel" && std::ranges::all_of(words, is_plain_word) &&
         (words.size() == 2 || (words.size() == 3 && words[1] == "explain"));
}

/// Such as db.events, a path, a flag or a plan's id.
bool starts_with_argument(std::string_view text) {
  constexpr std::size_t max_word = 20;
  const std::string_view word = text.substr(0, text.find(' '));
  const std::size_t dot = word.find('.');
  return word.starts_with('-') || word.contains('/') || word.size() > max_word ||
         (dot != no_place && is_word_at(word, dot + 1) && !is_digit_at(word, 0));
}

/// `text` starts at the start of a word.
bool cannot_be_a_sentence(std::string_view text) {
  for (const char* opening :
       {"spark-sql ", "aws s3", "aws glue ", "rm -", "curl ", "wget ", "sudo ", "gsutil ", "CALL ", "UPDATE ",
        "TRUNCATE ", "VACUUM ", "OPTIMIZE ", "icekeel -"}) {
    if (text.starts_with(opening)) return true;
  }
  for (const std::string_view opening : {"ALTER TABLE ", "DROP TABLE ", "DELETE FROM ", "INSERT INTO ",
                                         "INSERT OVERWRITE ", "MERGE INTO ", "TRUNCATE TABLE "}) {
    const bool is_in_any_case = lowercase(text.substr(0, opening.size())) == lowercase(opening);
    if (text.starts_with(opening) || (is_in_any_case && starts_with_argument(text.substr(opening.size()))))
      return true;
  }
  constexpr std::string_view program = "icekeel ";
  const std::size_t verb_end = text.starts_with(program) ? text.find(' ', program.size()) : no_place;
  if (verb_end == no_place) return false;
  const std::string_view verb = text.substr(program.size(), verb_end - program.size());
  const bool is_inflected =
      verb.ends_with("ed") || (verb.ends_with('s') && verb != "orphans" && !verb.contains('-'));
  return verb == "quarantine" || (!is_inflected && starts_with_argument(text.substr(verb_end + 1)));
}

/// Where something that reads as a command starts.
std::size_t command_start(std::string_view text, bool is_code) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!is_word_at(text, at - 1) && cannot_be_a_sentence(text.substr(at))) return is_code ? 0 : at;
  }
  // Other code is a command unless it is a name, or one setting.
  const std::string code = replace_all(in_single_spaces(text), " = ", "=");
  return is_code && (code.contains(' ') || (code.starts_with("./") && code.ends_with(".sh"))) ? 0 : no_place;
}

}  // namespace

void Evidence::add_figures(std::string_view text) {
  for (const Figure& figure : figures_in(text)) {
    for (const double scale : figure.scales)
      (figure.is_ratio() ? ratios_ : figures_).insert(figure.value * scale);
  }
}

void Evidence::add_output(const Json& output) {
  if (output.is_number()) figures_.insert(std::abs(output.get<double>()));
  if (output.is_number_float()) ratios_.insert(std::abs(output.get<double>()));
  if (output.is_string()) add_figures(output.get_ref<const std::string&>());
  if (output.is_array()) figures_.insert(static_cast<double>(output.size()));
  if (output.is_object() && output.contains("command") && output["command"].is_string())
    commands_.insert(in_single_spaces(output["command"].get<std::string>()));
  for (auto member = output.begin(); output.is_structured() && member != output.end(); ++member)
    add_output(*member);
}

bool Evidence::knows_command(const std::string& command, bool is_code) const {
  if (is_harmless(command)) return true;
  return std::ranges::any_of(commands_, [&](const std::string& known) {
    if (command == known || is_code || !command.starts_with(known)) return command == known;
    // In prose a sentence may go on, but a flag, a longer name or another command may not.
    const std::string rest = command.substr(known.size());
    return !is_word_at(rest, 0) && !is_word_at(rest, rest.starts_with(' ') ? no_place : 1) &&
           !rest.contains(" -") && rest.find_first_of("|&>;") == no_place &&
           command_start(rest, /*is_code=*/false) == no_place;
  });
}

std::vector<UnsupportedClaim> Evidence::unsupported_claims_in(std::string_view answer) const {
  std::vector<UnsupportedClaim> unsupported_claims;
  const auto claim = [&](UnsupportedClaim found) {
    if (!std::ranges::contains(unsupported_claims, found)) unsupported_claims.push_back(std::move(found));
  };
  std::string text = replace_all(answer, "\\\n", " ");
  std::string prose;
  bool is_in_block = false;
  bool is_fenced = false;
  for (const std::string& line : split(text, '\n')) {
    const std::string_view mark = trim(line).substr(0, 3);
    const bool is_fence = (mark == "```" || mark == "~~~") && line.find(mark) == line.rfind(mark);
    if (is_fence) {
      is_in_block = !is_in_block;
      is_fenced = is_in_block && trim(line).substr(3) != "text" && trim(line).substr(3) != "json";
    }
    if (is_fence || (is_fenced && (trim(line).starts_with('#') || trim(line).starts_with("--")))) continue;
    bool is_code = is_fenced;
    for (const std::string& part : is_fenced ? std::vector{line} : split(line, '`')) {
      const std::size_t start = command_start(part, is_code);
      const std::string command = start == no_place ? "" : in_single_spaces(part.substr(start));
      if (start != no_place && !knows_command(command, is_code)) claim({"command", command});
      if (start == no_place || !is_code) prose += part;
      is_code = !is_code;
    }
    prose += '\n';
  }
  for (const std::string& link : take_links(text)) {
    if (!is_cited(link)) claim({"link", link});
  }
  take_links(prose);
  for (const std::string& known : commands_) prose = replace_all(prose, known, "");
  for (const Figure& figure : figures_in(prose)) {
    const std::set<double>& known = figure.is_ratio() ? ratios_ : figures_;
    const auto is_near_one = [&](double scale) {
      const auto least = known.lower_bound((figure.value - figure.margin) * scale);
      return least != known.end() && *least <= (figure.value + figure.margin) * scale;
    };
    if (std::ranges::none_of(figure.scales, is_near_one)) claim({"figure", figure.text});
  }
  return unsupported_claims;
}

}  // namespace icekeel::advisor
