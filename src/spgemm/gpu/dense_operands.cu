// Chooses and launches the kernels of SpMM and SDDMM.
#include <rowmill/parallel/detail/index_box.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <vector>

#include "spgemm/gpu/launch.cuh"
#include "spgemm/gpu/sampled_entries.cuh"
#include "spgemm/gpu/spmm_rows.cuh"
#include "spgemm/methods/floating.hpp"
#include "spgemm/operand/cache.hpp"

namespace rowmill::spgemm {
namespace gpu {
namespace {

/// Entries up to which a row is never summed apart. Where rows are long as a rule, it is twice that.
constexpr std::int64_t min_long_row = 128;
/// Bytes of terms that the whole GPU sums while one row of the direct kernel gets a few entries further. A
/// row is long if it would hold up the launch.
constexpr double bytes_per_serial_entry = 3e6;
/// A slab of X's columns. A wider one reads A less often, but keeps fewer of X's rows in the cache.
constexpr std::int64_t slab_bytes = 512;
/// Mean entries in a row up to which a thread for each row reads A well enough.
constexpr std::int64_t max_short_mean = 7;
/// Entries that a warp of the vector kernel aims at, unless that leaves too few warps to fill the GPU.
constexpr std::int64_t vector_warp_entries = 512;
constexpr std::int64_t min_vector_warps = 4096;

struct listed_row {
  std::int64_t row;
  std::int64_t length;
};

__global__ void list_long_rows_kernel(const sparse::row_bounds bounds, unsigned long long* count,
                                      listed_row* list) {
  const std::int64_t row = (std::int64_t{blockIdx.x} * blockDim.x) + threadIdx.x;
  if (row >= bounds.rows) return;
  const std::int64_t length = bounds[row + 1] - bounds[row];
  if (length > min_long_row) list[atomicAdd(count, 1)] = {row, length};
}

/// The rows of more than `min_long_row` entries, longest first.
struct long_rows {
  std::vector<std::int64_t> lengths;
  buffer rows;

  long_rows(const any_executor& exec, const any_csr_view& a) {
    if (a.nnz <= min_long_row) return;
    // The first element is the count.
    const buffer found{exec, (a.nnz / min_long_row) + 1, sizeof(listed_row)};
    listed_row* const list = static_cast<listed_row*>(found.data()) + 1;
    zero_bytes(exec, found.data(), sizeof(listed_row));
    launch(*exec.cuda(), list_long_rows_kernel, thread_each(a.rows), sparse::bounds_of(a),
           static_cast<unsigned long long*>(found.data()), list);
    std::size_t count = 0;
    copy_bytes(exec, &count, memory_kind::host, found.data(), exec.memory(), sizeof count);
    if (count == 0) return;
    std::vector<listed_row> listed(count);
    copy_bytes(exec, listed.data(), memory_kind::host, list, exec.memory(), count * sizeof(listed_row));
    std::sort(listed.begin(), listed.end(),
              [](listed_row one, listed_row other) { return one.length > other.length; });
    std::vector<std::int64_t> numbers;
    for (const auto [row, length] : listed) {
      numbers.push_back(row);
      lengths.push_back(length);
    }
    rows = {exec, std::ssize(numbers), sizeof(std::int64_t)};
    copy_bytes(exec, rows.data(), exec.memory(), numbers.data(), memory_kind::host, rows.bytes());
  }

  [[nodiscard]] std::int64_t count_above(std::int64_t length) const {
    return std::lower_bound(lengths.begin(), lengths.end(), length, std::greater{}) - lengths.begin();
  }
};

std::shared_ptr<const long_rows> long_rows_of(const cuda_executor& exec, const any_csr_view& a) {
  const auto make = [&](const any_executor& on) { return std::make_shared<long_rows>(on, a); };
  const detail::matrix_cache* cache = detail::matrix_cache::of(a);
  return cache != nullptr ? cache->get<long_rows>(0, make) : make(exec);
}

int bits_for(std::int64_t count) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
}

template <class Value, int Count>
void launch_direct(launch_group& group, const spmm_task<Value>& task, std::int64_t mean_length) {
  const std::int64_t packs =
      detail::divide_up(std::min<std::int64_t>(task.width, slab_bytes / sizeof(Value)), Count);
  // Two packs halve what a lane spends on A, but also the entries that it has in flight, which uneven rows
  // need.
  const bool takes_two = Count > 1 && !group.begun && packs >= (mean_length <= max_short_mean ? 8 : 16);
  const int lane_bits =
      bits_for(std::min<std::int64_t>(detail::divide_up(packs, takes_two ? 2 : 1), warp_size));
  const std::int64_t slab = std::int64_t{takes_two ? 2 * Count : Count} << lane_bits;
  const std::int64_t blocks = detail::divide_up(task.bounds.rows << lane_bits, direct_threads);
  constexpr int two = Count > 1 ? 2 : 1;
  const std::array kernels{
      spmm_direct_kernel<Value, Count, 1, false>, spmm_direct_kernel<Value, Count, 1, true>,
      spmm_direct_kernel<Value, Count, two, false>, spmm_direct_kernel<Value, Count, two, true>};
  launch(group, kernels[(takes_two ? 2 : 0) + (lane_bits >= min_sharing_bits ? 1 : 0)],
         {blocks * detail::divide_up(task.width, slab), direct_threads}, task, lane_bits,
         static_cast<unsigned>(blocks));
}

template <class Value>
void launch_spmm(const cuda_executor& exec, const spmm_operands& given) {
  const any_csr_view& a = given.a;
  const std::int64_t width = given.y.cols;
  const std::int64_t mean_length = detail::divide_up(a.nnz + 1, a.rows);
  const double term_bytes = static_cast<double>(a.nnz) * static_cast<double>(width * sizeof(Value));
  const std::int64_t max_short_row =
      std::max(std::clamp(4 * mean_length, min_long_row, 2 * min_long_row),
               static_cast<std::int64_t>(std::min(term_bytes / bytes_per_serial_entry, 0x1p29)));
  const spmm_task<Value> task{sparse::bounds_of(a),
                              narrow_columns{a},
                              static_cast<const Value*>(a.values),
                              near_rows<Value>{given.x},
                              static_cast<Value*>(given.y.values),
                              given.y.row_stride,
                              static_cast<int>(width),
                              given.alpha.as<Value>(),
                              max_short_row};
  const std::shared_ptr<const long_rows> apart = a.cols > max_short_row ? long_rows_of(exec, a) : nullptr;

  launch_group group{exec};
  if (const std::int64_t count = apart ? apart->count_above(max_short_row) : 0; count > 0) {
    const std::int64_t slabs = detail::divide_up(width, long_row_columns<Value>);
    launch(group, spmm_long_rows_kernel<Value>, {count * slabs, long_row_threads}, task,
           static_cast<const std::int64_t*>(apart->rows.data()), static_cast<unsigned>(slabs));
  }
  if (width == 1 && mean_length > max_short_mean) {
    const std::int64_t entries = std::min(vector_warp_entries, a.nnz / min_vector_warps);
    const auto each = static_cast<int>(std::clamp<std::int64_t>(entries / mean_length, 1, warp_size));
    launch(group, spmm_vector_kernel<Value>, warp_each(detail::divide_up(a.rows, each), vector_warps), task,
           each);
  } else if (has_whole_packs<Value>(given.x) && has_whole_packs<Value>(given.y)) {
    launch_direct<Value, widest_pack<Value>>(group, task, mean_length);
  } else {
    launch_direct<Value, 1>(group, task, mean_length);
  }
}

}  // namespace
}  // namespace gpu

void spmm(const cuda_executor& exec, const spmm_operands& given) {
  dispatch_floating(given.y.value_type,
                    [&]<class Value>(std::type_identity<Value>) { gpu::launch_spmm<Value>(exec, given); });
}

void sddmm(const cuda_executor& exec, const sddmm_operands& given) {
  using namespace gpu;
  dispatch_floating(given.x.value_type, [&]<class Value>(std::type_identity<Value>) {
    const bool is_packed = has_whole_packs<Value>(given.x) && has_whole_packs<Value>(given.y);
    launch(exec, is_packed ? sample_kernel<Value, widest_pack<Value>> : sample_kernel<Value, 1>,
           thread_each(given.pattern.nnz, sampling_warps * warp_size),
           {sparse::bounds_of(given.pattern), narrow_columns{given.pattern}, given.pattern.nnz,
            near_rows<Value>{given.x}, near_rows<Value>{given.y}, static_cast<int>(given.x.cols),
            static_cast<Value*>(given.values)});
  });
}

}  // namespace rowmill::spgemm
