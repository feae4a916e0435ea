// Times rowmill's kernels beside their peers', checks that the results agree, and prints a line for
// run_kernels.py.
#pragma once

#include <rowmill/core/devices.hpp>
#include <rowmill/parallel/parallel.hpp>
#include <rowmill/sparse/spmv.hpp>
#include <rowmill/sparse/transpose.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/csr_file.hpp"
#include "support/timer.hpp"

namespace rowmill::bench {

using std::int64_t;
using call = std::function<void()>;

template <class Executor>
class race {
 public:
  template <class T, int Rank = 1>
  using array_of = array<T, Rank, typename Executor::memory_space>;

  /// A time is that of `batch` calls in a row and one wait, over their number.
  race(Executor exec, int batch) : exec_{std::move(exec)}, batch_{batch} {}

  /// Contestants take turns, so that a slow spell of the machine meets them all. The best peer counts.
  void time(const char* table, const std::string& name, const call& ours,
            const std::vector<call>& peers) const {
    double our_time = std::numeric_limits<double>::infinity();
    double peer_time = our_time;
    for (int round = 0; round < 3; ++round) {
      our_time = std::min(our_time, seconds(ours));
      for (const call& peer : peers) peer_time = std::min(peer_time, seconds(peer));
    }
    std::printf("%s\t%s\t%.9f\t%.9f\n", table, name.c_str(), our_time, peer_time);
    std::fflush(stdout);
  }

  /// The same, once each peer is seen to leave in `result` what we leave there.
  template <class T>
  void check_and_time(const char* table, const std::string& name, const array_of<T>& result, const call& ours,
                      const std::vector<call>& peers) const {
    const array_of<T> expected{exec_, result.size()};
    deep_copy(exec_, result, T{11});
    ours();
    deep_copy(exec_, expected, result);
    for (const call& peer : peers) {
      deep_copy(exec_, result, T{12});
      peer();
      if (count_differences(result, expected) != 0) throw std::runtime_error{name + ": the results differ"};
    }
    time(table, name, ours, peers);
  }

  template <class T>
  [[nodiscard]] int64_t count_differences(const array_of<T>& found, const array_of<T>& expected) const {
    const auto left = found.view();
    const auto right = expected.view();
    int64_t result = 0;
    parallel_reduce(
        range_policy{exec_, left.size()},
        ROWMILL_LAMBDA(int64_t at, int64_t& differences) {
          differences += std::fabs(static_cast<double>(left(at) - right(at))) <= 1e-12 * right(at) ? 0 : 1;
        },
        result);
    return result;
  }

  /// Whole numbers from 1 to 100, so that sums are exact in any order.
  template <class T>
  [[nodiscard]] array_of<T> numbers(int64_t count, std::uint64_t seed) const {
    array_of<T> result{exec_, uninitialized, count};
    const auto elements = result.view();
    parallel_for(
        range_policy{exec_, count}, ROWMILL_LAMBDA(int64_t at) {
          elements(at) = static_cast<T>(1 + (random_stream{seed, at}.urand() % 100));
        });
    return result;
  }

  [[nodiscard]] auto upload(const csr_file& file) const {
    return copy_to(
        exec_,
        csr_view<double>{{file.cols, {file.offsets.data(), file.rows + 1}, {file.columns.data(), file.nnz()}},
                         {file.values.data(), file.nnz()}});
  }

 private:
  [[nodiscard]] double seconds(const call& work) const {
    const auto run_batch = [&] {
      for (int run = 0; run < batch_; ++run) work();
      fence(exec_);
    };
    return best_seconds(2, run_batch) / batch_;
  }

  Executor exec_;
  int batch_;
};

/// "stencil5" for ".../stencil5.A.csr".
inline std::string name_of_file(const std::filesystem::path& path) { return path.stem().stem().string(); }

}  // namespace rowmill::bench
