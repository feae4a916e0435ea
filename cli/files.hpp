// The files of a command, with progress bars. The name "-" is standard input or standard output.
#pragma once

#include <rowmill/sparse/any_csr.hpp>

#include <cstdio>
#include <filesystem>
#include <string>

#include "commands.hpp"
#include "io/matrix_output.hpp"

namespace rowmill::cli {

any_csr read_input(const std::string& name, const arguments& given);

std::filesystem::path output_path(const std::string& name);

/// Opened before the work, and written after it.
class result_file {
 public:
  result_file(const std::string& name, const arguments& given);

  /// Returns the seconds that it took.
  double write(const any_csr_view& matrix);

  /// Standard output, unless the matrix goes there.
  [[nodiscard]] std::FILE* report_stream() const {
    return output_.file().is_standard_output() ? stderr : stdout;
  }

 private:
  cpu_executor exec_;
  io::matrix_output output_;
};

}  // namespace rowmill::cli
