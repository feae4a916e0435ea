#include "spgemm/gpu/hub_rows.hpp"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include <algorithm>
#include <bit>

#include "spgemm/gpu/hub_kernels.cuh"
#include "spgemm/gpu/launch.cuh"
#include "spgemm/semiring.hpp"

namespace rowmill::spgemm::gpu {
namespace {

int bits_below(std::int64_t count) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(std::max<std::int64_t>(count, 1) - 1)));
}

launch_shape over_products(const hub_batch& batch) {
  return warp_each((batch.products / tuning::hub_warp_products) + 1, tuning::plain_threads / warp_size);
}

}  // namespace

hub_rows::hub_rows(const cuda_executor& exec, const window_patterns& window, std::span<const row_span> rows,
                   std::size_t bytes)
    : exec_{exec}, window_{window} {
  std::vector<hub_part> wholes;
  for (const row_span some : rows) wholes.resize(wholes.size() + some.count);
  parts_ = {exec, std::ssize(wholes)};
  hub_part* next = parts_.data();
  for (const row_span some : rows) {
    launch(exec, describe_hubs_kernel, thread_each(some.count), window, some, next);
    next += some.count;
  }
  measure(parts_.data(), wholes);

  const int max_products =
      max_hub_products(window, std::ranges::max(wholes, {}, &hub_part::entries).entries, bytes);
  std::vector<hub_part> parts;
  for (const hub_part& whole : wholes) cut(whole, max_products, parts_.data(), parts);
  plan_ = plan_hubs(window, parts, bytes);
  if (parts.size() > wholes.size()) {
    parts_ = {};
    parts_ = {exec, std::ssize(parts)};
  }
  copy_bytes(exec, parts_.data(), memory_kind::device, parts.data(), memory_kind::host,
             parts.size() * sizeof(hub_part));
  of_entries_ = {exec, 3 * std::int64_t{plan_.max_entries}};
  keys_ = {exec, plan_.keys};
  ranks_ = {exec, plan_.keys / warp_size};
  spare_ = {exec, static_cast<std::int64_t>(plan_.spare_bytes)};
  cub_scratch_ = {exec, static_cast<std::int64_t>(plan_.cub_bytes)};
}

void hub_rows::measure(hub_part* parts, std::span<hub_part> copies) const {
  const std::int64_t blocks = std::int64_t{rowmill::gpu::limits_of(exec_.device).multiprocessors} *
                              tuning::resident_warps * warp_size / tuning::plain_threads;
  const auto sharers = static_cast<int>((blocks / std::ssize(copies)) + 1);
  launch(exec_, measure_hubs_kernel, {sharers * std::ssize(copies), tuning::plain_threads}, window_, parts,
         sharers);
  copy_bytes(exec_, copies.data(), memory_kind::host, parts, memory_kind::device, copies.size_bytes());
}

void hub_rows::cut(hub_part whole, int max_products, hub_part* on_device,
                   std::vector<hub_part>& parts) const {
  while (whole.products > max_products) {
    // Bisects for a range with a quarter of a batch or more, from where even columns would put its end.
    const double share = tuning::aimed_batch_load * max_products / whole.products;
    hub_part part = whole;
    hub_part trial = whole;
    part.last_column = whole.first_column - 1;
    part.products = 0;
    int too_far = whole.last_column;
    trial.last_column = whole.first_column + static_cast<int>(share * (too_far - whole.first_column));
    while (part.products < max_products / 4 && part.last_column + 1 < too_far) {
      trial.products = 0;
      copy_bytes(exec_, on_device, memory_kind::device, &trial, memory_kind::host, sizeof trial);
      measure(on_device, {&trial, 1});
      if (trial.products <= max_products) {
        part = trial;
      } else {
        too_far = trial.last_column;
      }
      trial.last_column = part.last_column + ((too_far - part.last_column) / 2);
    }
    parts.push_back(part);
    whole.first_column = part.last_column + 1;
    whole.products -= part.products;
  }
  parts.push_back(whole);
}

void hub_rows::count(count_outputs out) const {
  for (const hub_batch& batch : plan_.batches) {
    if (batch.products == 0) continue;
    const hub_arrays arrays = arrays_of(batch);
    find_segments(arrays);
    sort(arrays);
    launch(exec_, hub_counts_kernel, warp_each(batch.parts, tuning::hub_add_warps), arrays, out);
  }
}

void hub_rows::fill(const window_values& values, const window_storage& c) const {
  const bool is_alone = plan_.batches.size() == 1;
  dispatch_for(window_, c, [&]<class Semiring>(Semiring) {
    for (const hub_batch& batch : plan_.batches) {
      if (batch.products == 0) continue;
      const hub_arrays arrays = arrays_of(batch);
      if (!is_alone) find_segments(arrays);
      if (!is_alone && !plan_.keeps_keys) sort(arrays);
      if (c.values != nullptr)
        launch(exec_, hub_terms_kernel<Semiring>, over_products(batch), values, arrays);
      launch(exec_, hub_add_kernel<Semiring>, thread_each(batch.products, tuning::hub_add_warps * warp_size),
             arrays, c);
    }
  });
}

hub_arrays hub_rows::arrays_of(const hub_batch& batch) const {
  const auto of_entries = [&](std::int64_t part) { return of_entries_.data() + (part * plan_.max_entries); };
  return {batch,
          parts_.data() + batch.first_part,
          bits_below(batch.products),
          bits_below(window_.b.cols),
          of_entries(0),
          of_entries(1),
          of_entries(2),
          keys_.data() + batch.first_key,
          ranks_.data() + (batch.first_key / warp_size),
          spare_.data()};
}

void hub_rows::find_segments(const hub_arrays& batch) const {
  launch(exec_, hub_segments_kernel, thread_each(batch.sizes.entries), window_, batch);
  scan(batch.through, batch.sizes.entries);
}

void hub_rows::sort(const hub_arrays& batch) const {
  const int products = batch.sizes.products;
  launch(exec_, hub_keys_kernel, over_products(batch.sizes), window_.b, batch);
  cub::DoubleBuffer<std::uint64_t> keys{batch.keys, static_cast<std::uint64_t*>(batch.spare)};
  std::size_t bytes = cub_scratch_.bytes();
  if (const int bits = batch.column_bits + bits_below(batch.sizes.parts); bits > 0) {
    rowmill::gpu::check(
        cub::DeviceRadixSort::SortKeys(cub_scratch_.data(), bytes, keys, products, batch.number_bits,
                                       batch.number_bits + bits, exec_.stream),
        "sort the hubs' terms");
  }
  launch(exec_, hub_heads_kernel, thread_each(products + 1), batch, keys.Current());
  scan(batch.ranks, (products / warp_size) + 1);
}

void hub_rows::scan(int* numbers, int count) const {
  std::size_t bytes = cub_scratch_.bytes();
  rowmill::gpu::check(
      cub::DeviceScan::InclusiveSum(cub_scratch_.data(), bytes, numbers, numbers, count, exec_.stream),
      "sum the hubs' counts");
}

}  // namespace rowmill::spgemm::gpu
