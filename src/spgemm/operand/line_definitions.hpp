// The bodies of lines.hpp, which operand/kernels.cpp and operand/kernels.cu compile.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "sparse/algebra_kernels.hpp"
#include "sparse/kernels/selection.hpp"
#include "sparse/operand.hpp"
#include "spgemm/operand/line_sums.hpp"
#include "spgemm/rank_key.hpp"

namespace rowmill::spgemm {
namespace lines {

struct line_arrays {
  buffer statistics;
  buffer values;
  any_csr_arrays shifted;
};

/// The values in double, each line divided by 2 to its exponent.
template <class Executor>
buffer scaled_values(const Executor& exec, const any_csr_view& matrix, axis_kind axis, const int* exponents) {
  buffer scaled{exec, matrix.nnz, sizeof(double)};
  auto* to = elements_of<double>(scaled);
  const real_reader from{matrix.values, matrix.value_type == type_id::float64};
  if (exponents == nullptr) {
    parallel_for(range_policy{exec, matrix.nnz}, ROWMILL_LAMBDA(std::int64_t at) { to[at] = from[at]; });
  } else {
    for_each_in_lines(
        exec, matrix, axis, ROWMILL_LAMBDA(std::int64_t line, std::int64_t at) {
          to[at] = times_power(from[at], -exponents[line]);
        });
  }
  return scaled;
}

/// Replaces each mean that is not 0 by its line's nearest value. Subtracting that keeps integers exact.
template <class Executor>
void move_to_nearest_values(const Executor& exec, const any_csr_view& matrix, axis_kind axis,
                            std::int64_t count, double* means) {
  const buffer nearest{exec, 2 * count, sizeof(double)};
  auto* below = elements_of<double>(nearest);
  double* above = below + count;
  const auto* values = static_cast<const double*>(matrix.values);
  parallel_for(
      range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t line) {
        below[line] = -HUGE_VAL;
        above[line] = HUGE_VAL;
      });
  for_each_in_lines(
      exec, matrix, axis, ROWMILL_LAMBDA(std::int64_t line, std::int64_t at) {
        if (means[line] == 0) return;
        values[at] <= means[line] ? atomic_fetch_max(below + line, values[at])
                                  : atomic_fetch_min(above + line, values[at]);
      });
  parallel_for(
      range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t line) {
        const double mean = means[line];
        if (mean != 0) means[line] = mean - below[line] <= above[line] - mean ? below[line] : above[line];
      });
}

/// A matrix whose lines are full of minus their shift, or empty if that is 0.
template <class Executor>
any_csr_arrays negated_shifts(const Executor& exec, const any_csr_view& shape, axis_kind axis,
                              const double* shifts) {
  const bool by_rows = axis == axis_kind::row;
  const std::int64_t count = by_rows ? shape.rows : shape.cols;
  const std::int64_t length = by_rows ? shape.cols : shape.rows;
  const auto shifted = sparse::select(
      exec, count, ROWMILL_LAMBDA(std::int64_t first, int width) {
        std::uint64_t bits = 0;
        for (int bit = 0; bit < width; ++bit) bits |= std::uint64_t{shifts[first + bit] != 0} << bit;
        return bits;
      });
  const sparse::selection_view picked = shifted.view();
  const std::int64_t lines = shifted.count;
  any_csr_arrays full = sparse::allocate_csr(exec, "the centred lines", shape.rows, shape.cols,
                                             lines * length, shape.column_type, type_id::float64);
  std::int64_t* offsets = offsets_of(full);
  const std::int64_t rows = shape.rows;
  const buffer list{exec, lines, sizeof(std::int64_t)};
  std::int64_t* listed = elements_of(list);
  parallel_for(
      range_policy{exec, std::max(count, rows + 1)}, ROWMILL_LAMBDA(std::int64_t at) {
        if (at < count && picked.has(at)) listed[picked.before(at)] = at;
        if (at <= rows) offsets[at] = by_rows ? picked.before(at) * length : at * lines;
      });
  const sparse::entry_writer out = sparse::entries_of(full);
  parallel_for(
      range_policy{exec, full.nnz}, ROWMILL_LAMBDA(std::int64_t at) {
        const std::int64_t line = listed[by_rows ? at / length : at % lines];
        out.set_column(at, by_rows ? at % length : line);
        static_cast<double*>(out.values)[at] = -shifts[line];
      });
  return full;
}

}  // namespace lines

template <class Executor>
measured_lines line_kernels<Executor>::measure(const any_csr_view& matrix, axis_kind axis, score_kind score,
                                               std::int64_t length) const {
  using namespace lines;
  const std::int64_t count = axis == axis_kind::row ? matrix.rows : matrix.cols;
  const bool is_pearson = score == score_kind::pearson;
  const std::int64_t summed_words = (count * (is_pearson ? 4 : 2)) + (count / 2) + 1;
  const auto owned = std::make_shared<line_arrays>();
  owned->statistics = {exec, summed_words + (is_pearson ? count : 0) + 1, sizeof(double)};
  auto* next = elements_of<double>(owned->statistics);
  const auto take = [&](bool is_needed, std::int64_t elements) {
    return is_needed ? std::exchange(next, next + elements) : nullptr;
  };
  line_finisher finish{score,
                       length,
                       false,
                       take(true, count),
                       reinterpret_cast<std::int64_t*>(take(true, count)),
                       take(is_pearson, count),
                       take(is_pearson, count),
                       reinterpret_cast<int*>(take(true, (count / 2) + 1)),
                       summed_words * sizeof(double),
                       take(is_pearson, count),
                       reinterpret_cast<unsigned*>(take(true, 1))};

  measured_lines found{matrix, {finish.squares, finish.counts, finish.sums, finish.tilts}, 0, owned};
  const auto sum = [&] {
    zero_bytes(exec, finish.flags, sizeof(unsigned));
    sum_lines(exec, found.matrix, axis, finish);
    unsigned flags = 0;
    copy_bytes(exec, &flags, memory_kind::host, finish.flags, matrix.memory, sizeof flags);
    if ((flags & line_is_too_long) != 0)
      detail::fail(error_kind::overflow, "a score takes lines of fewer than ", fixed_sum::max_terms,
                   " entries");
    return flags;
  };
  found.flags = sum();
  const bool is_scaled = (found.flags & line_is_out_of_scale) != 0;
  if (is_scaled || matrix.value_type != type_id::float64) {
    owned->values = scaled_values(exec, matrix, axis, is_scaled ? finish.exponents : nullptr);
    found.matrix.values = owned->values.data();
    found.matrix.value_type = type_id::float64;
  }
  if (is_scaled && score == score_kind::jaccard) found.statistics.exponents = finish.exponents;
  if ((found.flags & line_is_off_centre) == 0) return found;

  move_to_nearest_values(exec, found.matrix, axis, count, finish.shifts);
  owned->shifted = sparse::algebra_kernels<Executor>::add(
      exec, {}, found.matrix, {}, negated_shifts(exec, matrix, axis, finish.shifts).view(), true);
  owned->values = {};
  found.matrix = owned->shifted.view(structure::sorted);
  finish.is_final = true;
  found.flags = (found.flags & line_may_score_zero) | (sum() & ~line_may_score_zero);
  if (found.matrix.nnz > matrix.nnz) found.flags |= line_was_filled;
  return found;
}

template <class Executor>
any_csr line_kernels<Executor>::group_by_tilt(line_statistics statistics, std::int64_t lines) const {
  static constexpr std::int64_t finite_keys = std::int64_t{1} << 62;
  const buffer keyed{exec, lines, sizeof(std::int64_t)};
  std::int64_t* keys = elements_of(keyed);
  parallel_for(
      range_policy{exec, lines}, ROWMILL_LAMBDA(std::int64_t line) {
        const double squares = statistics.squares[line];
        const double tilt = statistics.tilts != nullptr ? statistics.tilts[line] : 0;
        keys[line] =
            squares > 0 ? (rank_key(tilt) >> 2) + (finite_keys / 2) : finite_keys + (squares == 0 ? 1 : 0);
      });
  const any_csr distinct = distinct_columns(exec, {keys}, lines, finite_keys + 2);
  const column_labels labels = labels_in(distinct);
  parallel_for(
      range_policy{exec, lines},
      ROWMILL_LAMBDA(std::int64_t line) { keys[line] = labels.rank_of(keys[line]); });
  return group_positions(exec, keys, lines, labels.count);
}

}  // namespace rowmill::spgemm
