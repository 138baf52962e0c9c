#include "cli/program.h"

int main(int count, char** arguments) {
  return icekeel::run_program(count, arguments);
}
