// The backward pass on the GPU. Every entry of a gradient is a sum over one sorted list, whose other factors
// a binary search finds:
//   dA(i, k) = Σ_j G(i, j)·B(k, j) walks the shorter of the two rows, and searches the other;
//   dB(k, j) = Σ_i Aᵀ(k, i)·G(i, j) walks row k of Aᵀ, and searches each row i of G for j.
// Some lanes share an entry: they search side by side, and then add their terms in order.
//
// The second jumps between rows of G. Where a mask has left G small, it is cheaper as the first, of Aᵀ and
// Gᵀ. Where G is large, the terms are replayed in the product's order, into a dense block for each k with a
// row for each i, and dB(k, :) is the sums of that block's columns.
#include <rowmill/parallel/range.hpp>
#include <rowmill/sparse/transpose.hpp>

#include <algorithm>
#include <bit>
#include <optional>

#include "sparse/raw_arrays.hpp"
#include "spgemm/budget.hpp"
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

/// Where the block of each k starts.
struct term_blocks {
  sparse::sorted_rows a_columns;
  sparse::sorted_rows b;
  const std::int64_t* starts;
};

template <class Value>
__global__ void __launch_bounds__(gradient_threads)
    replay_kernel(const valued_rows<Value> a, std::int64_t nnz, const valued_rows<Value> g,
                  const term_blocks blocks, int lane_bits, Value* terms) {
  const std::int64_t entry = ((std::int64_t{blockIdx.x} * gradient_threads) + threadIdx.x) >> lane_bits;
  if (entry >= nnz) return;
  const std::int64_t row = a.pattern.bounds.row_of(entry);
  const std::int64_t k = a.pattern.columns[entry];
  const std::int64_t first = blocks.b.bounds[k];
  const std::int64_t length = blocks.b.bounds[k + 1] - first;
  terms += blocks.starts[k] + ((blocks.a_columns.find(k, row).entry - blocks.a_columns.bounds[k]) * length);
  const std::int64_t in_g = g.pattern.bounds[row];
  const std::int64_t count = g.pattern.bounds[row + 1] - in_g;
  const Value scale = a.values[entry];
  for (std::int64_t at = threadIdx.x % (1U << lane_bits); at < length; at += 1 << lane_bits) {
    const Value* found =
        count == 0 ? nullptr : search(g.pattern.columns, g.values, in_g, count, blocks.b.columns[first + at]);
    terms[at] = found != nullptr ? times(scale, load_read_only(found)) : Value{};
  }
}

template <class Value>
__global__ void __launch_bounds__(gradient_threads)
    sum_blocks_kernel(const term_blocks blocks, std::int64_t nnz, const Value* terms, Value* sums) {
  constexpr int batch = 16;
  const std::int64_t entry = (std::int64_t{blockIdx.x} * gradient_threads) + threadIdx.x;
  if (entry >= nnz) return;
  const std::int64_t k = blocks.b.bounds.row_of(entry);
  const std::int64_t length = blocks.b.bounds[k + 1] - blocks.b.bounds[k];
  const std::int64_t end = blocks.starts[k + 1];
  Value sum{};
  for (std::int64_t place = blocks.starts[k] + (entry - blocks.b.bounds[k]); place < end;
       place += batch * length) {
    Value held[batch];
#pragma unroll
    for (int at = 0; at < batch; ++at)
      held[at] = place + (at * length) < end ? load_read_only(terms + place + (at * length)) : Value{};
    for (const Value term : held) sum = plus(sum, term);
  }
  sums[entry] = sum;
}

/// Lanes that share an entry spare a long list's latency, and idle beside a short one.
int lane_bits_for(std::int64_t mean_terms) {
  return static_cast<int>(std::bit_width(std::clamp<std::uint64_t>(mean_terms, 1, warp_size / 2))) - 1;
}

struct block_sizes {
  term_blocks blocks;
  std::int64_t* starts;

  ROWMILL_FUNCTION void operator()(std::int64_t k, std::int64_t& before, bool final) const {
    if (final) starts[k] = before;
    if (k == blocks.b.bounds.rows) return;
    before += (blocks.a_columns.bounds[k + 1] - blocks.a_columns.bounds[k]) *
              (blocks.b.bounds[k + 1] - blocks.b.bounds[k]);
  }
};

/// Returns false if the terms are too many to hold.
bool replay_terms(const cuda_executor& exec, const gradient_operands& given, const any_csr_view& a_columns) {
  // With more, each entry of G is sought so often that it is found in the cache.
  constexpr std::int64_t max_terms_per_entry = 4;
  const any_csr_view& a = given.a;
  const any_csr_view& b = given.b;
  const buffer storage{exec, b.rows + 1, sizeof(std::int64_t)};
  auto* const starts = static_cast<std::int64_t*>(storage.data());
  const term_blocks blocks{sparse::sorted_rows{a_columns}, sparse::sorted_rows{b}, starts};
  std::int64_t count = 0;
  parallel_scan(range_policy{exec, b.rows + 1}, block_sizes{blocks, starts}, count);
  if (count > max_terms_per_entry * given.g.nnz) return false;
  const std::optional<buffer> terms = if_it_fits([&] { return buffer{exec, count, size_of(a.value_type)}; });
  if (!terms) return false;
  const int lane_bits = lane_bits_for(count / a.nnz);
  dispatch_floating(a.value_type, [&]<class Value>(std::type_identity<Value>) {
    auto* const held = static_cast<Value*>(terms->data());
    launch(exec, replay_kernel<Value>, thread_each(a.nnz << lane_bits, gradient_threads),
           valued_rows<Value>{a}, a.nnz, valued_rows<Value>{given.g}, blocks, lane_bits, held);
    launch(exec, sum_blocks_kernel<Value>, thread_each(b.nnz, gradient_threads), blocks, b.nnz, held,
           static_cast<Value*>(given.values));
  });
  return true;
}

void launch_gradient(const cuda_executor& exec, const any_csr_view& result, const any_csr_view& first,
                     const any_csr_view& second, bool by_column, std::int64_t mean_terms, void* sums) {
  const int lane_bits = lane_bits_for(mean_terms);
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
  constexpr std::int64_t min_replayed_entries = 1 << 16;
  if (g.nnz >= min_replayed_entries && g.nnz > 4 * b.nnz && gpu::replay_terms(exec, given, a_columns)) return;
  gpu::launch_gradient(exec, b, a_columns, g, true, mean_terms, sums);
}

}  // namespace rowmill::spgemm
