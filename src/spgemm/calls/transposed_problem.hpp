// Selection by columns, as a product of the transposes.
#pragma once

#include <rowmill/sparse/transpose.hpp>

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "core/byte_sizes.hpp"
#include "sparse/operand.hpp"
#include "sparse/scratch.hpp"
#include "spgemm/calls/limit.hpp"

namespace rowmill::spgemm {

/// Cᵀ = Bᵀ·Aᵀ has the same bits as C, so selection by columns is selection by its rows.
class transposed_problem {
 public:
  explicit transposed_problem(const problem& prob) : flipped_{prob} {
    multiply_options& options = flipped_.options;
    std::swap(flipped_.a, flipped_.b);
    flipped_.within.is_transposed = true;
    flipped_.within.narrow_type = type_id::none;
    options.transpose_a = !prob.options.transpose_b;
    options.transpose_b = !prob.options.transpose_a;
    options.per = axis_kind::row;
    options.semiring = commuted(options.semiring);
    std::swap(options.row_scale, options.column_scale);
    std::swap(options.tversky_alpha, options.tversky_beta);
    if (options.triangle != triangle_kind::both)
      options.triangle =
          options.triangle == triangle_kind::upper ? triangle_kind::lower : triangle_kind::upper;
    any_csr_view& c = flipped_.c.csr;
    std::swap(c.rows, c.cols);
    c.column_type = sparse::column_type_for(c.cols, c.column_type);
  }

  /// Its transposes of D and the mask count too.
  [[nodiscard]] std::size_t sufficient_limit(const delivery& result) const {
    problem estimated = flipped_;
    std::size_t copy_bytes = 0;
    std::size_t scratch_bytes = 0;
    for (optional_csr_view* added : {&estimated.options.add, &estimated.options.mask}) {
      if (!*added) continue;
      any_csr_view copy = **added;
      scratch_bytes = std::max(scratch_bytes, transpose_scratch_bytes(estimated.exec, copy));
      std::swap(copy.rows, copy.cols);
      copy.offset_type = type_id::int64;
      copy.column_type = sparse::column_type_for(copy.cols, copy.column_type);
      copy.known = structure::sorted;
      copy_bytes += bytes_of(copy);
      *added = copy;
    }
    return copy_bytes + std::max(scratch_bytes, spgemm::sufficient_limit(estimated, result));
  }

  /// The problem, which borrows from this, on an executor and within a limit.
  const problem& start(const any_executor& exec, std::size_t limit, std::function<bool(double)> progress) {
    flipped_.exec = exec;
    multiply_options& options = flipped_.options;
    options.memory_limit = limit;
    options.progress = std::move(progress);
    for (optional_csr_view* added : {&options.add, &options.mask}) {
      if (!*added) continue;
      *added = copies_.emplace_back(transpose(exec, **added, options.repeats));
      if (limit != 0)
        options.memory_limit =
            std::max<std::size_t>(less_or_zero(options.memory_limit, bytes_of(**added)), 1);
    }
    return flipped_;
  }

 private:
  problem flipped_;
  std::vector<any_csr> copies_;
};

}  // namespace rowmill::spgemm
