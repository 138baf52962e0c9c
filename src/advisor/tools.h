#pragma once

// The five tools, which `advise` and `mcp` share.

#include <functional>
#include <optional>
#include <span>

#include "advisor/gate.h"
#include "advisor/outbound.h"
#include "base/json.h"
#include "health/diagnosis.h"

namespace icekeel {

/// Each allows all that those before it do.
enum class Mode : std::uint8_t { summarize, advise, remediate };

struct ToolSpec {
  std::string name;
  std::string description;
  /// A JSON Schema.
  Json parameters;
  Mode mode = Mode::summarize;
};

/// Those that a mode offers.
std::span<const ToolSpec> tools_of(Mode mode);

/// The rest of icekeel, as the tools use it.
struct Clinic {
  /// The tools reach no table but these.
  std::function<std::vector<TableSource>()> tables;
  std::function<Diagnosis(const TableSource&)> diagnose;
  std::function<Plan(const TableSource&)> plan;
  PlanOrigin origin;
  /// Paths from the command line and the environment, which commands and errors may repeat.
  std::vector<std::string> typed_paths;
  /// Returns the receipt, as `fix --json` gives it. Empty unless execution is allowed.
  std::function<Json(SavedPlan)> execute;
  /// Shows a plan to a person, and gives their answer. Empty if there is nobody to ask.
  std::function<bool(const SavedPlan&)> ask;
  /// The command line by which a person approves a plan in this run's state folder.
  std::function<std::string(const std::string& plan_id)> approve_command;
};

struct ToolResult {
  /// An object; for an error, with "error" and perhaps "next_step".
  Json output;
  bool is_error = false;
};

class Toolbox {
 public:
  Toolbox(Clinic clinic, Gate gate, Mode mode, bool redacts);

  /// Takes any name and any arguments, and never throws for them. The output is bounded, and redacted if
  /// asked.
  ToolResult call(const std::string& name, const Json& arguments);

  Mode mode() const { return mode_; }
  std::string mask(const std::string& text) { return redactor_ ? redactor_->mask_text(text) : text; }
  std::string unmask(const std::string& text) const { return redactor_ ? redactor_->unmask(text) : text; }
  /// What happened at the gate, for the person: an object for each proposal, refusal and execution.
  const Json& actions() const { return actions_; }

 private:
  Json run(const std::string& name, const Json& arguments);
  Json list_tables(const Json& arguments);
  Json propose(const TableSource& table);
  Json execute(const std::string& plan_id);
  Proposed admit(const std::string& plan_id);
  TableSource table_named(const std::string& name) const;
  Json error_json(const Error& error) const;

  Clinic clinic_;
  Gate gate_;
  Mode mode_;
  std::optional<Redactor> redactor_;
  Json actions_ = Json::array();
};

}  // namespace icekeel
