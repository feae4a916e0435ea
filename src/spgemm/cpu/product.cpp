// The CPU's back end: each row is marked in a bitmap, one strip of columns at a time, and read back sorted.
#include <omp.h>

#include <rowmill/core/buffer.hpp>

#include <algorithm>
#include <bit>
#include <numeric>

#include "spgemm/backend.hpp"
#include "spgemm/semiring.hpp"

namespace rowmill::spgemm {
namespace {

constexpr std::int64_t strip_columns = 16384;
constexpr std::int64_t strip_words = strip_columns / 64;
constexpr std::size_t thread_bytes = strip_words * 8 + strip_columns * 16;
constexpr std::int64_t least_parallel_entries = 4096;

class cpu_product final : public window_product {
 public:
  cpu_product(const cpu_executor& exec, const window_patterns& window, std::size_t scratch_bytes)
      : window_{window},
        threads_{
            window.a.nnz + window.b.nnz < least_parallel_entries
                ? 1
                : static_cast<int>(std::min<std::size_t>(thread_count(exec), scratch_bytes / thread_bytes))},
        scratch_{exec, threads_, thread_bytes} {
    vector_level_of(exec);
  }

  window_size count(std::int64_t* offsets) override {
    std::int64_t products = 0;
#pragma omp parallel for schedule(dynamic, 16) num_threads(threads_) reduction(+ : products)
    for (std::int64_t row = 0; row < window_.a.rows; ++row) {
      std::int64_t entries = 0;
      walk(row, [&](auto...) { ++products; }, [&](auto...) { ++entries; });
      offsets[row + 1] = entries;
    }
    offsets[0] = 0;
    std::partial_sum(offsets, offsets + window_.a.rows + 1, offsets);
    return {products, offsets[window_.a.rows]};
  }

  void fill(const window_values& values, const window_storage& c, std::size_t /*scratch_bytes*/) override {
#pragma omp parallel for schedule(dynamic, 16) num_threads(threads_)
    for (std::int64_t row = 0; row < window_.a.rows; ++row) {
      std::int64_t slot = c.offsets[row];
      walk(
          row, [](auto...) {},
          [&](std::int64_t column) {
            if (c.wide_columns) {
              static_cast<std::int64_t*>(c.columns)[slot++] = column;
            } else {
              static_cast<std::int32_t*>(c.columns)[slot++] = static_cast<std::int32_t>(column);
            }
          });
    }
    refill(values, c);
  }

  void refill(const window_values& values, const window_storage& c) override {
    dispatch_semiring(window_.value_type, [&]<class Semiring>(Semiring) {
      using value = typename Semiring::value_type;
      const auto* a = static_cast<const value*>(values.a);
      const auto* b = static_cast<const value*>(values.b);
#pragma omp parallel for schedule(dynamic, 16) num_threads(threads_)
      for (std::int64_t row = 0; row < window_.a.rows; ++row) {
        auto* sums = reinterpret_cast<value*>(own_words() + strip_words);
        value* out = static_cast<value*>(c.values) + c.offsets[row];
        walk(
            row,
            [&](std::int64_t entry, std::int64_t at, bool first) {
              value& sum = sums[window_.b.columns[at] % strip_columns];
              sum = Semiring::add(first ? Semiring::zero() : sum, Semiring::multiply(a[entry], b[at]));
            },
            [&](std::int64_t column) { *out++ = sums[column % strip_columns]; });
      }
    });
  }

 private:
  [[nodiscard]] std::uint64_t* own_words() const {
    return static_cast<std::uint64_t*>(scratch_.data()) + omp_get_thread_num() * (thread_bytes / 8);
  }

  /// Strip by strip, visits the row's products in order and then the columns that they reached.
  template <class OnProduct, class OnColumn>
  void walk(std::int64_t row, OnProduct on_product, OnColumn on_column) const {
    const left_pattern& a = window_.a;
    const right_pattern& b = window_.b;
    std::uint64_t* words = own_words();
    for (std::int64_t first = 0; first < b.cols;) {
      std::int64_t next = b.cols + strip_columns;
      std::fill_n(words, strip_words, 0);
      for (std::int64_t entry = a.offsets[row]; entry < a.offsets[row + 1]; ++entry) {
        const std::int32_t* end = b.columns + b.offsets[a.column(entry) + 1];
        const std::int32_t* at = std::lower_bound(b.columns + b.offsets[a.column(entry)], end, first);
        for (; at != end && *at < first + strip_columns; ++at) {
          std::uint64_t& word = words[(*at - first) / 64];
          on_product(entry, at - b.columns, ((word >> (*at % 64)) & 1) == 0);
          word |= std::uint64_t{1} << (*at % 64);
        }
        if (at != end) next = std::min<std::int64_t>(next, *at);
      }
      for (std::int64_t word = 0; word < strip_words; ++word) {
        for (std::uint64_t bits = words[word]; bits != 0; bits &= bits - 1) {
          on_column(first + word * 64 + std::countr_zero(bits));
        }
      }
      first = next / strip_columns * strip_columns;
    }
  }

  window_patterns window_;
  int threads_;
  buffer scratch_;
};

}  // namespace

window_needs needs_of(const cpu_executor& /*exec*/, const window_patterns& /*window*/) {
  return {thread_bytes, INT64_MAX, INT64_MAX};
}

std::unique_ptr<window_product> analyse(const cpu_executor& exec, const window_patterns& window,
                                        std::size_t scratch_bytes) {
  return std::make_unique<cpu_product>(exec, window, scratch_bytes);
}

}  // namespace rowmill::spgemm
