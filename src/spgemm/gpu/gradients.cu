// The backward pass on the GPU. Every entry of a gradient is a sum over one sorted list, whose other factors
// a binary search finds:
//   dA(i, k) = Σ_j G(i, j)·B(k, j) walks the shorter of the two rows, and searches the other;
//   dB(k, j) = Σ_i Aᵀ(k, i)·G(i, j) walks row k of Aᵀ, and searches each row i of G for j.
// Where a mask has left G small, the second is cheaper as the first, of Aᵀ and Gᵀ. Some lanes share an entry:
// they search side by side, and then add their terms in order.
#include <rowmill/sparse/transpose.hpp>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "sparse/raw_arrays.hpp"
#include "spgemm/gpu/launch.cuh"
#include "spgemm/gpu/loads.cuh"
#include "spgemm/gpu/warp.cuh"
#include "spgemm/methods/floating.hpp"
#include "spgemm/methods/gradients.hpp"

namespace rowmill::spgemm {
namespace gpu {
namespace {

constexpr int gradient_threads = 128;

template <class Value>
struct valued_rows {
  sparse::sorted_rows pattern;
  const Value* values;

  explicit valued_rows(const any_csr_view& matrix)
      : pattern{matrix}, values{static_cast<const Value*>(matrix.values)} {}
};

/// The value in a column among some entries, at least one; or null.
template <class Value>
__device__ const Value* search(sparse::index_reader columns, const Value* values, std::int64_t first,
                               std::int64_t count, std::int64_t column) {
  const auto among = [&]<class Index>(const Index* row) -> const Value* {
    const Index* at = row + first;
    const auto sought = static_cast<Index>(column);
    for (; count > INT32_MAX; count -= count / 2) at += __ldg(at + (count / 2)) <= sought ? count / 2 : 0;
    for (auto left = static_cast<unsigned>(count); left > 1; left -= left / 2)
      at += __ldg(at + (left / 2)) <= sought ? left / 2 : 0;
    return __ldg(at) == column ? values + (at - row) : nullptr;
  };
  return columns.type == type_id::int64 ? among(static_cast<const std::int64_t*>(columns.data))
                                        : among(static_cast<const std::int32_t*>(columns.data));
}

/// Entry (r, c) of `result` sums row r of `first` with row c of `second`; or, `by_column`, with its column c.
/// 2^`lane_bits` lanes take each.
template <class Value>
__global__ void __launch_bounds__(gradient_threads)
    gradient_kernel(const sparse::sorted_rows result, std::int64_t nnz, const valued_rows<Value> first,
                    const valued_rows<Value> second, bool by_column, int lane_bits, Value* sums) {
  const int lanes = 1 << lane_bits;
  const int member = static_cast<int>(threadIdx.x) & (lanes - 1);
  const std::int64_t own = ((std::int64_t{blockIdx.x} * gradient_threads) + threadIdx.x) >> lane_bits;
  const std::int64_t entry = min(own, nnz - 1);
  const std::int64_t row = result.bounds.row_of(entry);
  const std::int64_t column = result.columns[entry];

  std::int64_t at = first.pattern.bounds[row];
  std::int64_t end = first.pattern.bounds[row + 1];
  std::int64_t other = by_column ? 0 : second.pattern.bounds[column];
  std::int64_t other_end = by_column ? 0 : second.pattern.bounds[column + 1];
  const bool is_swapped = !by_column && other_end - other < end - at;
  if (is_swapped) {
    at = std::exchange(other, at);
    end = std::exchange(other_end, end);
  }
  const valued_rows<Value> walked = is_swapped ? second : first;
  const valued_rows<Value> searched = is_swapped ? first : second;

  Value sum{};
  for (at += member; __any_sync(all_lanes, at < end); at += lanes) {
    Value term{};  // It changes no sum, since none is −0.
    if (at < end) {
      const std::int64_t index = walked.pattern.columns[at];
      if (by_column) {
        other = searched.pattern.bounds[index];
        other_end = searched.pattern.bounds[index + 1];
      }
      const Value* found = other == other_end ? nullptr
                                              : search(searched.pattern.columns, searched.values, other,
                                                       other_end - other, by_column ? column : index);
      if (found != nullptr) term = times(load_read_only(walked.values + at), load_read_only(found));
    }
    const int leader = static_cast<int>(threadIdx.x % warp_size) - member;
    for (int source = 0; source < lanes; ++source) sum = plus(sum, from_lane(term, leader + source));
  }
  if (member == 0 && own < nnz) sums[own] = sum;
}

void launch_gradient(const cuda_executor& exec, const any_csr_view& result, const any_csr_view& first,
                     const any_csr_view& second, bool by_column, std::int64_t mean_terms, void* sums) {
  const char* set = std::getenv("K_TERMS");  // KNOB
  // Lanes that share an entry spare a long list's latency, and idle beside a short one.
  const std::int64_t terms_per_lane = set != nullptr ? std::atoll(set) : 4;
  const auto lanes =
      static_cast<unsigned>(std::clamp<std::int64_t>(mean_terms / terms_per_lane, 1, warp_size / 2));
  const int lane_bits = static_cast<int>(std::bit_width(lanes)) - 1;
  dispatch_floating(first.value_type, [&]<class Value>(std::type_identity<Value>) {
    launch(exec, gradient_kernel<Value>, thread_each(result.nnz << lane_bits, gradient_threads),
           sparse::sorted_rows{result}, result.nnz, valued_rows<Value>{first}, valued_rows<Value>{second},
           by_column, lane_bits, static_cast<Value*>(sums));
  });
}

}  // namespace
}  // namespace gpu

void sum_gradient(const cuda_executor& exec, const gradient_operands& given) {
  const auto [a, b, g, is_left, sums] = given;
  // G's entries tell of hubs, which the mean length of rows does not.
  if (is_left)
    return gpu::launch_gradient(exec, a, g, b, false, std::max(b.nnz / b.rows, g.nnz / a.nnz), sums);
  const any_csr a_columns = transpose(exec, a);
  const std::int64_t mean_terms = std::max(a.nnz / a.cols, g.nnz / b.nnz);
  const bool is_masked = g.nnz <= a.nnz + b.nnz && g.cols <= b.nnz + b.rows && a.nnz / a.cols >= 8;
  if (is_masked) return gpu::launch_gradient(exec, b, a_columns, transpose(exec, g), false, mean_terms, sums);
  gpu::launch_gradient(exec, b, a_columns, g, true, mean_terms, sums);
}

}  // namespace rowmill::spgemm
