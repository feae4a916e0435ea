// The program `rowmill`. Results go to standard output; messages and progress go to standard error.
#include <cstdio>
#include <exception>
#include <new>

#include "commands.hpp"
#include "signals.hpp"

int main(int count, char** words) {
  using namespace rowmill::cli;
  try {
    install_signal_handlers();
    return parse_and_run(count, words);
  } catch (const std::bad_alloc&) {
    std::fputs("rowmill: out of memory\n", stderr);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "rowmill: %s\n", failure.what());
  }
  return exit_failure;
}
