// Weighs the bytes that a product of matrices on the host would move against its work. Costs are nanoseconds,
// as the benchmark `host-operands` measures them on an H100 beside 16 cores of a Xeon.
#include <rowmill/sparse/offload.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/fp_mode.hpp"
#include "core/gpu_runtime.hpp"
#include "sparse/operand.hpp"
#include "spgemm/problem.hpp"
#include "spgemm/tiles/forecast.hpp"

namespace rowmill {
namespace {

/// Of one core, or of a whole GPU.
struct work_costs {
  double product;
  double dense_product;  ///< In a dense row or block.
  double sum;            ///< For each entry before options drop any.
  double entry;          ///< For each that is written.
  double operand_entry;  ///< For each entry and each row of an operand.
  double transposed_entry;
};

constexpr work_costs core_costs{0.6, 0.15, 1.5, 4, 5, 15};
constexpr work_costs gpu_costs{0.004, 0.0005, 0.004, 0.004, 0.005, 0.05};

constexpr double cuda_start_cost = 5e8;
constexpr double gpu_call_cost = 4e5;

/// Bytes a nanosecond between pageable memory and a GPU.
constexpr double rate_of_a_thread = 6;
constexpr double rate_of_the_bus = 37;

/// Beyond so many threads, the CPU's product waits for memory.
constexpr double max_scaling_threads = 32;

double cores_of(const cpu_executor& host) {
  const double threads = thread_count(host);
  return std::min(threads, std::sqrt(threads * max_scaling_threads));
}

bool ends_sooner(const cpu_executor& host, double on_a_core, double on_a_gpu, double bytes) {
  static std::atomic<double> missed_savings{0};
  const double rate = std::min(rate_of_a_thread * thread_count(host), rate_of_the_bus);
  const double saving = (on_a_core / cores_of(host)) - (gpu_call_cost + on_a_gpu + (bytes / rate));
  if (saving <= 0) return false;
  return gpu::has_context() || missed_savings.fetch_add(saving) + saving > cuda_start_cost;
}

}  // namespace

bool detail::gpu_is_faster(const cpu_executor& host, const product_factors& factors,
                           const multiply_options& options, bool is_dense) {
  const default_fp_mode mode;
  const any_csr_view& a = factors.a;
  const any_csr_view& b = factors.b;
  double bytes = 0;
  double operand_entries = 0;
  const auto count = [&](const char* name, const optional_csr_view& operand, bool travels) {
    if (!operand) return;
    spgemm::blaming(name, [&] { sparse::require_description(*operand); });
    sparse::require_memory(host, operand->memory, name);
    bytes += travels ? static_cast<double>(bytes_of(*operand)) : 0;
    operand_entries += static_cast<double>(operand->nnz) + static_cast<double>(operand->rows);
  };
  count("A", a, true);
  count(factors.is_triple ? "P" : "B", b, !spgemm::same_arrays(a, b));
  count("R", factors.r, true);
  count("D", options.add, true);
  count("the mask", options.mask, true);
  // Too few to be worth a sample.
  constexpr double min_sampled_entries = 2048;
  if (operand_entries < min_sampled_entries) return false;

  spgemm::forecast size = spgemm::forecast_of(a, b, factors.is_triple ? multiply_options{} : options);
  double transposed =
      static_cast<double>(options.transpose_a ? a.nnz : 0) +
      static_cast<double>(options.transpose_b || (factors.is_triple && !factors.r) ? b.nnz : 0);
  if (factors.is_triple) {
    // As in multigrid, the second product is as much work as the first, and coarse.
    size = {size.cols, size.cols, 2 * size.products, 2 * size.sums,
            size.sums * std::min(size.cols / std::max(size.rows, 1.0), 1.0)};
  }
  const auto value_bytes = static_cast<double>(size_of(product_value_type(options.semiring, a.value_type)));
  if (is_dense) size.sums = size.entries = size.rows * size.cols / 2;
  bytes += is_dense ? size.rows * size.cols * value_bytes
                    : (size.rows * sizeof(std::int64_t)) +
                          (size.entries * (value_bytes + static_cast<double>(size_of(b.column_type))));
  const auto cost = [&](const work_costs& each) {
    return (each.product * size.products) + (each.sum * size.sums) + (each.entry * size.entries) +
           (each.operand_entry * operand_entries) + (each.transposed_entry * transposed);
  };
  return ends_sooner(host, cost(core_costs), cost(gpu_costs), bytes);
}

bool detail::gpu_is_faster(const cpu_executor& host, double products, double bytes) {
  // A core reads and writes those bytes about as fast as it would copy them.
  return ends_sooner(host, (core_costs.dense_product * products) + (bytes / rate_of_a_thread),
                     gpu_costs.dense_product * products, bytes);
}

bool gpu_is_faster(const cpu_executor& host, const any_csr_view& a, const any_csr_view& b,
                   const multiply_options& options) {
  return detail::gpu_is_faster(host, {a, b}, options, false);
}

}  // namespace rowmill
