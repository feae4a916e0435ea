#include "files.hpp"

#include <unistd.h>

#include <rowmill/io/read.hpp>

#include "signals.hpp"
#include "terminal.hpp"

namespace rowmill::cli {

any_csr read_input(const std::string& name, const arguments& given) {
  progress_bar bar{"reading"};
  return read_matrix(cpu_executor{.threads = given.threads}, name == "-" ? "/dev/stdin" : name,
                     {.value_type = given.type, .progress = bar.callback()});
}

std::filesystem::path output_path(const std::string& name) { return name == "-" ? "/dev/stdout" : name; }

result_file::result_file(const std::string& name, const arguments& given)
    : exec_{.threads = given.threads}, output_{output_path(name), given.compress} {
  remove_if_interrupted(output_.file());
}

double result_file::write(const any_csr_view& matrix) {
  const stopwatch watch;
  progress_bar bar{"writing"};
  const bool shown_on_terminal = output_.file().is_standard_output() && isatty(STDOUT_FILENO) != 0;
  output_.write(exec_, matrix, shown_on_terminal ? nullptr : bar.callback());
  return watch.seconds();
}

}  // namespace rowmill::cli
