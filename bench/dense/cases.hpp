// What the programs that time dense operands share. Each is called as
//   PROGRAM cpu|cuda THREADS REPEATS WIDTH,WIDTH,... FILE.csr...
// and prints a line for each file, task and width: those three, the best seconds, and a checksum of the
// result. Dense matrices are in double and row-major, and results are allocated off the clock where a library
// allows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <sstream>
#include <string>
#include <vector>

#include "support/csr_file.hpp"

namespace rowmill::bench {

struct dense_settings {
  bool on_gpu = false;
  int threads = 0;
  int repeats = 0;
};

/// A dense operand is this many numbers, over and over. They are as quick to make on a GPU as to copy there.
inline constexpr std::int64_t period = 100'003;

inline std::vector<double> one_period() {
  std::vector<double> numbers(period);
  for (std::int64_t at = 0; at < period; ++at)
    numbers[at] = 0.5 + (static_cast<double>(at * at % period) / period);
  return numbers;
}

/// Fills `count` numbers with `copy(to, from, bytes)`, which reaches both the host and their memory.
template <class Copy>
void fill_operand(double* numbers, std::int64_t count, Copy copy) {
  copy(numbers, one_period().data(), std::min(count, period) * sizeof(double));
  for (std::int64_t done = period; done < count; done *= 2)
    copy(numbers + done, numbers, std::min(done, count - done) * sizeof(double));
}

/// Of the first, the middle and the last numbers.
template <class Copy>
double checksum(const double* numbers, std::int64_t count, Copy copy) {
  std::vector<double> piece(std::min(count, period));
  double sum = 0;
  for (const std::int64_t first :
       {std::int64_t{0}, (count - std::ssize(piece)) / 2, count - std::ssize(piece)}) {
    copy(piece.data(), numbers + first, piece.size() * sizeof(double));
    for (std::size_t at = 0; at < piece.size(); ++at) sum += piece[at] * static_cast<double>(1 + (at % 7));
  }
  return sum;
}

/// `Library{settings, matrix, widest}` has `measure(width, report)`, which calls `report(task, seconds,
/// checksum)`.
template <class Library>
int run_dense_cases(int argc, char** argv) {
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    const dense_settings settings{words.at(0) == "cuda", std::stoi(words.at(1)), std::stoi(words.at(2))};
    std::vector<std::int64_t> widths;
    std::istringstream listed{words.at(3)};
    for (std::string width; std::getline(listed, width, ',');) widths.push_back(std::stoll(width));
    for (std::size_t file = 4; file < words.size(); ++file) {
      const csr_file matrix = read_csr(words[file]);
      Library library{settings, matrix, std::ranges::max(widths)};
      for (const std::int64_t width : widths) {
        library.measure(width, [&](const char* task, double seconds, double sum) {
          std::printf("%zu %s %lld %.9f %.17g\n", file - 4, task, static_cast<long long>(width), seconds,
                      sum);
        });
      }
    }
    return 0;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
  }
}

}  // namespace rowmill::bench
