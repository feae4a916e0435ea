#include "spgemm/methods/saved_terms.hpp"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <rowmill/parallel/detail/index_box.hpp>

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "spgemm/gpu/inspect.hpp"
#include "spgemm/gpu/launch.cuh"
#include "spgemm/gpu/saved_term_costs.hpp"
#include "spgemm/gpu/saved_terms.cuh"
#include "spgemm/gpu/scratch_array.hpp"

namespace rowmill::spgemm {
namespace gpu {
namespace {

/// Calls a function of CUB twice: for the size of its scratch, and with that.
template <class Call>
void with_cub_scratch(const cuda_executor& exec, const char* action, Call call) {
  std::size_t bytes = 0;
  rowmill::gpu::check(call(nullptr, bytes), action);
  const scratch_array<std::byte> scratch{exec, static_cast<std::int64_t>(bytes)};
  rowmill::gpu::check(call(scratch.data(), bytes), action);
}

class term_list final : public window_product {
 public:
  term_list(const cuda_executor& exec, const term_listing& listing, std::span<const term_mark> cuts)
      : exec_{exec},
        window_{listing.window},
        terms_{cuts.back().term},
        share_terms_{saved_share_terms(terms_, rowmill::gpu::limits_of(exec.device))},
        shares_{static_cast<int>(detail::divide_up(terms_, share_terms_))},
        arrays_{exec, {terms_, shares_}} {
    for (std::size_t batch = 1; batch < cuts.size(); ++batch) list(listing, cuts[batch - 1], cuts[batch]);
  }

  window_size count(std::int64_t* /*offsets*/) override { return {window_size::uncounted, 0}; }

  void fill(const window_values& values, const window_storage& c) override {
    const rowmill::gpu::device_scope scope{exec_.device};
    dispatch_for(window_, c, [&]<class Semiring>(Semiring) {
      launch(exec_, add_saved_terms_kernel<Semiring>, warp_each(shares_, tuning::saved_term_warps),
             arrays_.get<saved_term>(), terms_, arrays_.get<term_mark>(), shares_, window_.a.offsets, values,
             c);
    });
  }

 private:
  void list(const term_listing& listing, term_mark first, term_mark end) const {
    const int count = end.term - first.term;
    if (count == 0) return;
    const scratch_arrays<std::uint64_t, unsigned> spare{exec_, {count, 2 * std::int64_t{count}}};
    saved_term* own = arrays_.get<saved_term>() + first.term;
    cub::DoubleBuffer entries{spare.get<unsigned>(), spare.get<unsigned>() + count};
    cub::DoubleBuffer terms{reinterpret_cast<std::uint64_t*>(own), spare.get<std::uint64_t>()};
    launch(exec_, list_terms_kernel, thread_each(count), listing, first, count, entries.Current(), own);
    with_cub_scratch(exec_, "sort the plan's terms", [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, entries, terms, count, 0,
                                             std::bit_width(static_cast<unsigned>(end.entry - first.entry)),
                                             exec_.stream);
    });
    launch(exec_, mark_terms_kernel, thread_each(count), first, end, entries.Current(),
           reinterpret_cast<const saved_term*>(terms.Current()), arrays_.get<saved_term>(), share_terms_,
           arrays_.get<term_mark>());
  }

  cuda_executor exec_;
  window_patterns window_;
  int terms_;
  int share_terms_;
  int shares_;
  scratch_arrays<saved_term, term_mark> arrays_;
};

}  // namespace
}  // namespace gpu

std::unique_ptr<window_product> save_terms(const cuda_executor& exec, const window_product& counted,
                                           const window_patterns& window, const window_storage& c,
                                           std::size_t room) {
  using namespace gpu;
  const std::optional<binning> bins = binning_of(counted);
  if (!bins || !saving_terms_pays(window, bins->found, bins->choice, room)) return nullptr;
  const scratch_array<std::int64_t> before{exec, window.a.nnz + 1};
  const term_listing listing{window, c.offsets, static_cast<const int*>(c.columns), before.data()};
  launch(exec, measure_terms_kernel, thread_each(window.a.nnz + 1), listing);
  with_cub_scratch(exec, "count the plan's terms", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, before.data(), before.data(),
                                         static_cast<int>(window.a.nnz + 1), exec.stream);
  });
  std::int64_t terms = 0;  // The histogram may have had them from a sample.
  copy_bytes(exec, &terms, memory_kind::host, before.data() + window.a.nnz, memory_kind::device,
             sizeof terms);
  if (terms > tuning::max_saved_terms) return nullptr;

  std::vector<term_mark> cuts(detail::divide_up(terms, tuning::saved_batch_terms) + 1);
  const scratch_array<term_mark> found{exec, std::ssize(cuts)};
  launch(exec, cut_terms_kernel, thread_each(std::ssize(cuts)), listing, tuning::saved_batch_terms,
         static_cast<int>(cuts.size()), found.data());
  copy_bytes(exec, cuts.data(), memory_kind::host, found.data(), memory_kind::device, found.bytes());
  int largest = 0;
  for (std::size_t batch = 1; batch < cuts.size(); ++batch)
    largest = std::max(largest, cuts[batch].term - cuts[batch - 1].term);
  if (saving_bytes(window, terms, largest) > room) return nullptr;
  return std::make_unique<term_list>(exec, listing, cuts);
}

}  // namespace rowmill::spgemm
