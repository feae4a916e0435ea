// SpGEMM on the GPU, by Gustavson's row-wise product: C(i,:) = Σₖ A(i,k)·B(k,:). The symbolic phase counts
// each row's entries and bins the rows by flops and size; the numeric phase launches the kernel that suits
// each bin. This file has the order of the launches, and the scratch that they share.
//
// The symbolic phase narrows down. Every row is tried as a short one; the others are tried in a warp's hash
// table; what is left is long. The host waits for the histogram of the bins after each pass that had rows.
#include "spgemm/backend.hpp"

#include <rowmill/core/buffer.hpp>

#include <algorithm>
#include <cstddef>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "core/byte_sizes.hpp"
#include "core/gpu_runtime.hpp"
#include "spgemm/gpu/bitmap_index_window.hpp"
#include "spgemm/gpu/hub_rows.hpp"
#include "spgemm/gpu/inspect.hpp"
#include "spgemm/gpu/kernels.hpp"
#include "spgemm/gpu/scratch_array.hpp"

namespace rowmill::spgemm {
namespace gpu {
namespace {

class gpu_window final : public window_product {
 public:
  gpu_window(const cuda_executor& exec, const window_patterns& window, std::size_t scratch_bytes)
      : exec_{exec}, window_{window}, device_{rowmill::gpu::limits_of(exec.device)}, budget_{scratch_bytes} {}

  window_size count(std::int64_t* offsets) override {
    const rowmill::gpu::device_scope scope{exec_.device};
    const std::int64_t rows = window_.a.rows;
    const scratch_arrays<row_histogram, int> counts{exec_, {1, rows + 1}};
    const count_outputs out{counts.get<int>(), counts.get<row_histogram>()};
    // Where offsets cost no launch of their own, every pass writes them in case it is the last.
    std::int64_t* early_offsets = rows <= tuning::max_rows_scanned_at_once ? offsets : nullptr;
    rowmill::gpu::zero(exec_, out.totals, sizeof(row_histogram));
    if (lists_every_row(window_, device_)) {
      found_.listed_rows = static_cast<int>(rows);
      count_hashed_rows(nullptr, out, early_offsets);
    } else {
      const scratch_array<int> others{exec_, rows};
      count_short_rows(exec_, window_, out, others.data());
      read_histogram(out, early_offsets);
      if (found_.listed_rows > 0) count_hashed_rows(others.data(), out, early_offsets);
    }
    if (totals_of(found_, 0, hub_bin).max_entries > 0) {
      count_long_rows(out);
      read_histogram(out, offsets);
    } else if (early_offsets == nullptr) {
      scan_counts(exec_, out.row_counts, rows, offsets);
    }

    const bin_totals listed = totals_of(found_, 0, row_bin_count - 1);
    const bool was_sampled = listed.max_entries > limits_.sorted_products;
    return {was_sampled ? window_size::uncounted
                        : static_cast<std::int64_t>(found_.short_products + listed.products),
            static_cast<std::int64_t>(found_.short_nnz + listed.nnz)};
  }

  void fill(const window_values& values, const window_storage& c) override {
    const rowmill::gpu::device_scope scope{exec_.device};
    launch_group group{exec_};
    for (const row_bin kind : {rehashed_wide, rehashed_narrow}) {
      if (rows_of(kind).count > 0) write_rehashed_columns(group, window_, rows_of(kind), hashing(), c);
    }
    write_values(values, c, c.columns);
  }

  void refill(const window_values& values, const window_storage& c) override {
    const rowmill::gpu::device_scope scope{exec_.device};
    write_values(values, c, nullptr);
  }

  [[nodiscard]] binning bins() const { return {found_, choice_}; }

 private:
  void read_histogram(count_outputs out, std::int64_t* offsets, const unordered_rows& listed = {}) {
    constexpr std::size_t bytes = offsetof(row_histogram, placed);
    static_assert(bytes <= rowmill::gpu::mail::max_bytes);
    rowmill::gpu::mail totals{exec_, out.totals, bytes};
    end_pass(exec_, totals, out, window_.a.rows, offsets, listed);
    totals.receive(&found_);
  }

  /// Null `others` stands for every row.
  void count_hashed_rows(const int* others, count_outputs out, std::int64_t* offsets) {
    const right_pattern& b = window_.b;
    const int listed = found_.listed_rows;
    spare_ = budget_ - min_scratch_bytes(window_.a.rows, listed);
    // Whether there are long rows is not yet known, so room is left for their index, and for hubs.
    const bool may_have_hubs = found_.longest_entries > 0;
    const std::size_t reserved = std::min(spare_, may_have_hubs ? spare_ / 4 * 3 : index_bytes(b));
    hash_plan_ = plan_hashing(window_, found_, others == nullptr, spare_ - reserved, device_);
    spare_ -= hash_plan_.bytes;
    limits_ = limits_of_bins(window_, spare_, device_);

    const std::int64_t packed_words = hash_plan_.pack_b ? b.nnz : 0;
    listed_ = {exec_,
               {listed, listed, packed_words + hash_plan_.all_kept_words, hash_plan_.pack_b ? b.rows : 0}};
    if (hash_plan_.pack_b) pack_rows(exec_, b, hashing().packed, out.totals);
    hash_scratch scratch = hashing();
    if (const int threads = light_team_threads(found_); threads > 0) {
      count_light_rows(exec_, window_, others, listed, threads, scratch.summaries, out);
      scratch.has_light_rows = true;
    }
    classify_rows(exec_, window_, others, listed, scratch, out);
    read_histogram(out, offsets, {others, listed, scratch.summaries, list()});
  }

  void count_hubs(count_outputs out) {
    choice_ = choose_for_long_rows(window_, found_, limits_, spare_);
    if (choice_.hubs == 0) return;
    std::vector<row_span> rows;
    for (int kind = 0; kind < row_bin_count; ++kind) {
      if (has_bin(choice_.hubs, kind)) rows.push_back(rows_of(kind));
    }
    hubs_.emplace(exec_, window_, rows, spare_);
    spare_ = less_or_zero(spare_, hubs_->bytes());
    hubs_->count(out);
  }

  void count_long_rows(count_outputs out) {
    count_hubs(out);
    const right_pattern& b = window_.b;
    const bin_totals searching = totals_of(found_, relayed_heaviest, split_lightest);
    if (std::cmp_greater_equal(searching.products, b.nnz) && index_cells(b) > 0 && index_bytes(b) <= spare_) {
      index_cells_ = {exec_, index_cells(b)};
      spare_ -= index_bytes(b);
    }
    // The first list of rows is gone, and leaves room for a count for each row.
    split_rows_ = plan_split_rows(found_, choice_.hubs, limits_, spare_ / 2);
    for (const task_group& group : split_rows_.groups)
      spare_ -= sizeof(int) * group.rows * (group.pieces - 1);
    bitmaps_ = plan_bitmaps(window_, found_, choice_, spare_, device_);
    for (task_group& rows : split_rows_.groups) rows.first_task += bitmaps_.work.tasks;
    if (const int tasks = bitmaps_.work.tasks + split_rows_.tasks; tasks > 0) {
      piece_arrays_ = {exec_, {quantile_count + tasks, bitmaps_.row_words * bitmaps_.kept_rows}};
      if (index_cells_.data() != nullptr || bitmaps_.work.has_pieces() || split_rows_.has_pieces())
        build_index(exec_, window_, long_rows());
    } else {
      index_cells_ = {};
    }
    launch_group group{exec_};
    if (bitmaps_.work.tasks > 0) count_bitmap_rows(group, window_, long_rows(), bitmaps_, out);
    for_each_sorted(
        true, [&](const sorted_plan& plan) { count_sorted_rows(group, window_, long_rows(), plan, out); });
  }

  /// Most bins find their columns as they go, and write them to `columns` unless it is null.
  void write_values(const window_values& values, const window_storage& c, void* columns) const {
    window_storage fused = c;
    fused.columns = columns;
    if (hubs_) hubs_->fill(values, fused);
    launch_group group{exec_};
    for (const tile_plan& tiles : plan_tiles(found_, bitmaps_.work, choice_.relayed, device_)) {
      if (tiles.tasks > 0) fill_bitmap_rows(group, window_, values, long_rows(), bitmaps_, tiles, fused);
    }
    for_each_sorted(false, [&](const sorted_plan& plan) {
      if (plan.threads >= warp_size)
        return fill_sorted_rows(group, window_, values, long_rows(), plan, fused);
      fill_light_rows(group, window_, values, {list() + plan.rows.first_listed, plan.rows.rows}, plan.threads,
                      fused);
    });
    const bool has_supernodes =
        std::int64_t{found_.pattern_repeats} * tuning::rows_per_pattern_repeat >= window_.b.rows;
    const strip_scratch strips{list(), index(), hashing(), has_supernodes, columns != nullptr};
    for (const strip_plan& plan : {plan_wide_strips(found_, device_), plan_narrow_strips(found_, device_)}) {
      if (plan.work.tasks > 0) fill_strips(group, window_, values, strips, plan, c);
    }
    if (!sums_by_strips(found_, kept_small, device_))
      fill_subwarps(group, window_, values, rows_of(kept_small), hashing(), fused);
    if (const task_list copies = plan_copies(found_); copies.tasks > 0)
      fill_copied_rows(group, window_, values, list(), copies, fused);
    if (found_.short_nnz > 0) fill_short_rows(group, window_, values, found_, fused);
  }

  /// Calls `launch(plan)` for the split bins, and for the sorted ones; perhaps only those with `uncounted`
  /// rows.
  template <class Launch>
  void for_each_sorted(bool uncounted, Launch launch) const {
    for (int group = 0; group < split_rows_.group_count; ++group)
      launch(sorted_plan{split_rows_.groups[group],
                         limits_.sorted_products / tuning::sorted_products_per_thread});
    for (const sorted_plan& plan : plan_sorted_rows(window_.b, found_, uncounted, device_)) {
      if (plan.rows.rows > 0) launch(plan);
    }
  }

  [[nodiscard]] row_span rows_of(int kind) const {
    return {list() + first_listed(found_, kind), static_cast<int>(found_.bins[kind].rows)};
  }

  [[nodiscard]] hash_scratch hashing() const {
    masked_word* words = listed_.get<masked_word>();
    const packed_rows packed{hash_plan_.pack_b ? words + hash_plan_.all_kept_words : nullptr,
                             listed_.get<int>()};
    return {packed, listed_.get<row_summary>(), words, hash_plan_, limits_};
  }

  [[nodiscard]] listed_row* list() const { return listed_.get<listed_row>(); }

  [[nodiscard]] long_row_scratch long_rows() const {
    int* numbers = piece_arrays_.get<int>();
    return {list(), index(), numbers, numbers != nullptr ? numbers + quantile_count : nullptr,
            piece_arrays_.get<unsigned>()};
  }

  [[nodiscard]] row_index index() const {
    const auto cols = static_cast<unsigned>(std::max<std::int64_t>(1, window_.b.cols));
    return {index_cells_.data(), std::numeric_limits<unsigned>::max() / cols};
  }

  cuda_executor exec_;
  window_patterns window_;
  device_limits device_;
  std::size_t budget_;
  std::size_t spare_ = 0;  // What is left of the budget for optional scratch.

  row_histogram found_;
  bin_limits limits_;
  long_row_choice choice_;
  std::optional<hub_rows> hubs_;

  hash_plan hash_plan_;
  // The words are the kept ones and then packed B's, whose lengths follow.
  scratch_arrays<listed_row, row_summary, masked_word, int> listed_;

  bitmap_plan bitmaps_;
  task_list split_rows_;
  scratch_arrays<int, unsigned> piece_arrays_;  // The quantiles and each task's count; the kept bitmaps.
  scratch_array<int> index_cells_;
};

}  // namespace

std::optional<binning> binning_of(const window_product& product) {
  const auto* classed = dynamic_cast<const gpu_window*>(&product);
  return classed == nullptr ? std::nullopt : std::optional{classed->bins()};
}

}  // namespace gpu

window_needs needs_of(const cuda_executor& /*exec*/, const window_patterns& window) {
  return {gpu::min_scratch_bytes(window.a.rows, window.a.rows), gpu::max_rows_per_window, gpu::max_b_entries};
}

std::unique_ptr<window_product> analyse(const cuda_executor& exec, const window_patterns& window,
                                        std::size_t scratch_bytes) {
  const auto mean_segment = [&] {
    const rowmill::gpu::device_scope scope{exec.device};
    return gpu::sample_segments(exec, window);
  };
  if (gpu::bitmap_index_pays(window, scratch_bytes, mean_segment))
    return std::make_unique<gpu::bitmap_index_window>(exec, window);
  return std::make_unique<gpu::gpu_window>(exec, window, scratch_bytes);
}

}  // namespace rowmill::spgemm
