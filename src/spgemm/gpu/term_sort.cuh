// A block's sort of a batch of terms by (column, number), in shared memory. It is a bucket sort: the batch's
// span of columns is cut evenly into as many buckets as the block holds terms, and a key counts the lesser
// ones in its own bucket. Where columns crowd into one bucket, a bitonic sort takes over.
#pragma once

#include <rowmill/parallel/atomic.hpp>

#include "spgemm/gpu/product_batch.cuh"

namespace rowmill::spgemm::gpu {

struct alignas(8) term_key {
  unsigned number;
  int column;

  [[nodiscard]] __device__ bool precedes(term_key other) const {
    return detail::same_bits_as<std::uint64_t>(*this) < detail::same_bits_as<std::uint64_t>(other);
  }
};

/// How many of `count` keys, from the one at `first` on, have its column.
template <class ColumnAt>
__device__ __forceinline__ int run_length(int first, int count, ColumnAt column_at) {
  const auto column = column_at(first);
  int reach = 1;
  while (first + reach < count && column_at(first + reach) == column) reach *= 2;
  const int known = (reach / 2) + 1;
  return known + first_where(min(reach, count - first) - known,
                             [&](int at) { return column_at(first + known + at) != column; });
}

/// A block calls it. Every comparison puts the lesser key first, so places past the last key need not exist.
__device__ inline void sort_bitonic(term_key* keys, int count) {
  for (int run = 2; run / 2 < count; run *= 2) {
    for (int stride = run / 2, flip = run - 1; stride > 0; flip = stride /= 2) {
#pragma unroll 1
      for (int first = 0; first < count; first += static_cast<int>(blockDim.x)) {
        const int pair = first + static_cast<int>(threadIdx.x);
        const int low = (2 * pair) - (pair & (stride - 1));
        if ((low ^ flip) >= count) continue;
        const term_key one = load_whole(keys + low);
        const term_key other = load_whole(keys + (low ^ flip));
        keys[low] = one.precedes(other) ? one : other;
        keys[low ^ flip] = one.precedes(other) ? other : one;
      }
      __syncthreads();
    }
  }
}

/// All threads of the block call every function.
class term_sort {
 public:
  /// Both arrays have a place for each term that the block holds. The keys may lie where the batch does. The
  /// member's columns are those of `batch.number(step)`, for the steps that its warp needs.
  __device__ __forceinline__ term_sort(block_team& members, const product_batch<block_team>& batch, int steps,
                                       term_key* keys, int* counters, const int (&columns)[batch_items])
      : team_{members}, batch_{batch}, keys_{keys}, counters_{counters}, columns_{columns} {
#pragma unroll
    for (int quad = 0; quad < quads_per_member; ++quad) own_quads()[quad] = {};
    column_range span;
#pragma unroll
    for (int step = 0; step < batch_items; ++step) {
      if (step < steps) span = {min(span.first, columns[step]), max(span.last, columns[step])};
    }
    span = members.hull(span);
    first_ = span.first;
    scale_ =
        __fdividef(static_cast<float>(batch.capacity() - 1), static_cast<float>(span.last - span.first) + 1);
  }

  /// Leaves the keys in order.
  __device__ __forceinline__ void run() {
    const int count = batch_.count();
    int places[batch_items]{};
#pragma unroll
    for (int step = 0; step < batch_items; ++step) {
      if (batch_.number(step) < count) places[step] = atomicAdd(counters_ + bucket_of(columns_[step]), 1);
    }
    __syncthreads();
    const bool is_crowded = scan_counters();
#pragma unroll
    for (int step = 0; step < batch_items; ++step) {
      if (batch_.number(step) < count)
        keys_[counters_[bucket_of(columns_[step])] + places[step]] = {
            static_cast<unsigned>(batch_.number(step)), columns_[step]};
    }
    __syncthreads();
    if (is_crowded) return sort_bitonic(keys_, count);

    // Neighbouring lanes take neighbouring keys, so a large bucket holds up few warps.
    const int steps = warp_max((count - block_team::member() + block_team::size() - 1) / block_team::size());
    term_key held[batch_items]{};
#pragma unroll
    for (int step = 0; step < batch_items; ++step) {
      if (step >= steps) break;
      const int at = (step * block_team::size()) + block_team::member();
      int other = 0;
      int end = 0;
      if (at < count) {
        held[step] = load_whole(keys_ + at);
        const int bucket = bucket_of(held[step].column);
        other = counters_[bucket];
        end = counters_[bucket + 1];
      }
      unsigned rank = other;
#pragma unroll 1
      for (; other < end; other += 2) {
        const term_key pair[] = {load_whole(keys_ + other), load_whole(keys_ + min(other + 1, end - 1))};
        rank += (pair[0].precedes(held[step]) ? 1 : 0) +
                (other + 1 < end && pair[1].precedes(held[step]) ? 1 : 0);
      }
      held[step].number |= rank << rank_shift;
    }
    __syncthreads();
#pragma unroll
    for (int step = 0; step < batch_items; ++step) {
      if ((step * block_team::size()) + block_team::member() < count)
        keys_[held[step].number >> rank_shift] = {held[step].number % (1U << rank_shift), held[step].column};
    }
    __syncthreads();
  }

 private:
  static constexpr int quads_per_member = batch_items / 4;
  static constexpr unsigned rank_shift = 16;

  [[nodiscard]] __device__ int4* own_quads() const {
    return reinterpret_cast<int4*>(counters_) + (block_team::member() * quads_per_member);
  }

  /// It never falls as the column rises. The last bucket stays empty.
  [[nodiscard]] __device__ int bucket_of(int column) const {
    return min(__float2int_rz(static_cast<float>(column - first_) * scale_), batch_.capacity() - 2);
  }

  /// Replaces each counter by the sum of those before it. Returns whether some bucket is too large.
  __device__ __forceinline__ bool scan_counters() {
    int4 own[quads_per_member];
    int sum = 0;
#pragma unroll
    for (int quad = 0; quad < quads_per_member; ++quad) {
      own[quad] = own_quads()[quad];
      sum += own[quad].x + own[quad].y + own[quad].z + own[quad].w;
    }
    int next = team_.scan(sum).below;
#pragma unroll
    for (int quad = 0; quad < quads_per_member; ++quad) {
      const auto [x, y, z, w] = own[quad];
      own_quads()[quad] = {next, next + x, next + x + y, next + x + y + z};
      next += x + y + z + w;
    }
    return __syncthreads_or(sum > tuning::max_bucket_keys ? 1 : 0) != 0;
  }

  block_team& team_;
  const product_batch<block_team>& batch_;
  term_key* keys_;
  int* counters_;
  const int (&columns_)[batch_items];
  int first_;
  float scale_;
};

}  // namespace rowmill::spgemm::gpu
