#include "base/interrupt.h"
#include "base/machine.h"
#include "cli/program.h"

int main(int count, char** arguments) {
  icekeel::keep_freed_memory();
  icekeel::catch_interrupts();
  const int status = icekeel::cli::run_program(count, arguments);
  icekeel::end_if_interrupted();
  return status;
}
