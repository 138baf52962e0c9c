#pragma once

namespace icekeel::cli {

const char* program_version();

/// Parses the command line, runs the command, reports any failure, and returns the exit status.
int run_program(int count, char** arguments) noexcept;

}  // namespace icekeel::cli
