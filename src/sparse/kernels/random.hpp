// Random matrices. The gaps between a row's entries are geometric, so drawing them costs one number an entry.
// Long rows are cut into strips, each with a stream of its own, which is run twice: to count, then to fill.
#pragma once

#include <rowmill/parallel/random.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "sparse/kernels/entries.hpp"
#include "sparse/operand.hpp"
#include "sparse/toolbox_kernels.hpp"

namespace rowmill::sparse {

class random_strips {
 public:
  explicit random_strips(const random_request& request)
      : seed_{request.seed},
        cols_{request.cols},
        log_of_miss_{std::log1p(-request.density)},
        per_row_{1 + static_cast<std::int64_t>(static_cast<double>(request.cols) * request.density /
                                               entries_per_strip)} {}

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t per_row() const { return per_row_; }

  /// Calls `take(column)` for the strip's entries, in rising order.
  template <class Take>
  ROWMILL_FUNCTION void walk(std::int64_t strip, const Take& take) const {
    random_stream stream{seed_, strip};
    const std::int64_t end = detail::part_begin(cols_, per_row_, (strip % per_row_) + 1);
    for (std::int64_t column = detail::part_begin(cols_, per_row_, strip % per_row_); column < end;
         ++column) {
      const double gap = detail::portable_log(1 - stream.drand()) / log_of_miss_;
      if (!(gap < static_cast<double>(end - column))) return;  // A density of 0 can make it NaN.
      column += static_cast<std::int64_t>(gap);
      take(column);
    }
  }

 private:
  static constexpr double entries_per_strip = 64;

  std::uint64_t seed_;
  std::int64_t cols_;
  double log_of_miss_;
  std::int64_t per_row_;
};

template <class Executor>
any_csr_arrays toolbox_kernels<Executor>::random(const Executor& exec, const random_request& request) {
  const random_strips strips{request};
  const std::int64_t count = request.rows * strips.per_row();
  const array_on<std::int64_t, Executor> storage{exec, count + 1};
  std::int64_t* const places = storage.data();
  parallel_for(
      range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t strip) {
        strips.walk(strip, [&](std::int64_t /*column*/) { ++places[strip]; });
      });
  std::int64_t nnz = 0;
  parallel_scan(range_policy{exec, count + 1}, detail::scan_in_place<std::int64_t>{places}, nnz);

  any_csr_arrays result = allocate_csr(exec, "the result", request.rows, request.cols, nnz,
                                       request.column_type, request.value_type);
  std::int64_t* const offsets = offsets_of(result);
  parallel_for(
      range_policy{exec, request.rows + 1},
      ROWMILL_LAMBDA(std::int64_t row) { offsets[row] = places[row * strips.per_row()]; });
  const entry_writer to = entries_of(result);
  parallel_for(
      range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t strip) {
        std::int64_t place = places[strip];
        strips.walk(strip, [&](std::int64_t column) { to.set_column(place++, column); });
      });
  if (to.value_type == type_id::none) return result;
  const std::uint64_t seed = request.seed;
  parallel_for(
      range_policy{exec, nnz}, ROWMILL_LAMBDA(std::int64_t entry) {
        random_stream stream{seed, ~entry};  // Strips have the indices from 0 up.
        number value{.is_integer = to.value_type == type_id::int64};
        if (value.is_integer) {
          value.integer = 1 + static_cast<std::int64_t>(stream.urand64(100));
        } else {
          value.real = 1 - stream.drand();
          if (to.value_type == type_id::complex64 || to.value_type == type_id::complex128)
            value.imag = 1 - stream.drand();
        }
        value.store(to.values, to.value_type, entry);
      });
  return result;
}

}  // namespace rowmill::sparse
