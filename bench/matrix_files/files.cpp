// bench_files IN OUT THREADS: prints the seconds that reading IN and writing it as OUT take.
// A first read, which is not timed, starts the threads.
#include <rowmill/io/read.hpp>
#include <rowmill/io/write.hpp>

#include <cstdio>
#include <exception>
#include <filesystem>
#include <optional>
#include <string>

#include "support/timer.hpp"

int main(int count, char** words) {
  using namespace rowmill;
  if (count != 4) {
    std::fputs("usage: bench_files IN OUT THREADS\n", stderr);
    return 2;
  }
  try {
    const cpu_executor cpu{.threads = std::stoi(words[3])};
    std::optional<any_csr> matrix;
    const double read = bench::best_seconds(
        1, [&] { return read_matrix(cpu, words[1]); }, [&](any_csr& result) { matrix = std::move(result); });
    std::filesystem::remove(words[2]);
    const double write = bench::best_seconds(0, [&] { write_matrix(cpu, words[2], matrix.value()); });
    std::printf("%.6f %.6f\n", read, write);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "bench_files: %s\n", failure.what());
    return 1;
  }
}
