// The GPU's passes over a window: top-k copies each row's best out, and filters work in place.
#include <algorithm>
#include <utility>

#include "core/byte_sizes.hpp"
#include "sparse/longest_row.hpp"
#include "spgemm/gpu/filter_entries.cuh"
#include "spgemm/gpu/launch.cuh"
#include "spgemm/gpu/select_rows.cuh"

namespace rowmill::spgemm {
namespace gpu {
namespace {

/// Positions in a row are ints, with room to step past its end.
constexpr std::int64_t max_selected_entries = INT32_MAX - (1 << 16);

std::int64_t tiles_of(const window_rows& rows) {
  return (rows.entries.size() / (tile_chunks * chunk_entries)) + 1;
}

void filter_entries(const cuda_executor& exec, const filter_pass& pass, filter_scratch scratch) {
  const std::int64_t chunks = tiles_of(pass.rows) * tile_chunks;
  const bool needs_rows = pass.reads_columns || pass.stages.threshold.row_bounds != nullptr;
  const buffer chunk_rows{exec, needs_rows ? chunks + 1 : 0, sizeof(std::int64_t)};
  scratch.chunk_rows = elements_of(chunk_rows);
  if (needs_rows)
    launch(exec, find_chunk_rows_kernel, thread_each(chunks + 1), pass.rows, chunks, elements_of(chunk_rows));
  // A graph has no values to read, so the kernel of any type serves it.
  const type_id type = pass.rows.arrays.value_type;
  dispatch_value(
      type == type_id::none ? type_id::float32 : type, [&]<class Value>(std::type_identity<Value>) {
        dispatch_index(pass.rows.arrays.column_type, [&]<class Index>(std::type_identity<Index>) {
          const auto kernel = pass.stages.active.has(stage::score)
                                  ? filter_entries_kernel<Value, Index, std::is_same_v<Value, double>>
                                  : filter_entries_kernel<Value, Index, false>;
          launch(exec, kernel, warp_each(chunks, tile_chunks), pass, scratch);
        });
      });
}

void compact(const cuda_executor& exec, const filter_pass& pass, any_csr_arrays& arrays) {
  const std::int64_t tiles = tiles_of(pass.rows);
  const buffer states{exec, tiles, sizeof(tally)};
  const buffer words{exec, tiles * tile_chunks * chunk_entries / sparse::selection_word::width,
                     sizeof(sparse::selection_word)};
  zero_bytes(exec, states.data(), states.bytes());
  filter_entries(exec, pass,
                 {nullptr, elements_of<tally>(states), elements_of<sparse::selection_word>(words)});
  const sparse::selection_view kept{elements_of<sparse::selection_word>(words)};
  std::int64_t* offsets = offsets_of(arrays);
  parallel_for(
      range_policy{exec, arrays.rows + 1},
      ROWMILL_LAMBDA(std::int64_t row) { offsets[row] = kept.before(offsets[row]); });
  arrays.nnz = sparse::fetch(exec, {offsets}, arrays.rows);
}

/// The offsets and the size of rows that are cut to k entries.
any_csr_arrays cut_rows(const cuda_executor& exec, const any_csr_arrays& whole, std::int64_t k) {
  any_csr_arrays cut{.rows = whole.rows,
                     .cols = whole.cols,
                     .offsets = buffer{exec, whole.rows + 1, sizeof(std::int64_t)},
                     .column_type = whole.column_type,
                     .value_type = whole.value_type,
                     .memory = whole.memory};
  const std::int64_t* given = offsets_of(whole);
  std::int64_t* offsets = offsets_of(cut);
  const std::int64_t rows = whole.rows;
  parallel_scan(
      range_policy{exec, rows + 1},
      ROWMILL_LAMBDA(std::int64_t row, std::int64_t& before, bool final) {
        if (final) offsets[row] = before;
        if (row < rows) before += given[row + 1] - given[row] < k ? given[row + 1] - given[row] : k;
      },
      cut.nnz);
  return cut;
}

template <class Value, class Index>
void select_rows(const cuda_executor& exec, const filter_pass& pass, const selected_rows& out,
                 std::int64_t longest, std::size_t room) {
  const std::int64_t rows = pass.rows.rows.size();
  constexpr int counters = sizeof(long_rows::counters) / sizeof(int);
  const buffer memory{exec, rows + counters, sizeof(int)};
  const long_rows others{elements_of<int>(memory) + counters, elements_of<long_rows::counters>(memory)};
  zero_bytes(exec, others.counts, sizeof *others.counts);
  launch(exec, select_short_rows_kernel<Value, Index>, thread_each(rows, tuning::short_selection_threads),
         pass, out, others);

  const auto teams_of = [&](int threads, std::int64_t shorter_entries) -> std::int64_t {
    const std::int64_t resident =
        rowmill::gpu::limits_of(exec.device).multiprocessors * tuning::resident_warps * warp_size / threads;
    return longest <= shorter_entries
               ? 0
               : std::min({rows, pass.rows.entries.size() / shorter_entries, resident});
  };
  constexpr int threads = tuning::plain_threads;
  const std::int64_t spilled_marks =
      longest > tuning::max_shared_marks ? detail::divide_up(longest, warp_size) * warp_size : 0;
  const auto affordable = static_cast<std::int64_t>(room / 2 / ((spilled_marks * sizeof(int)) + 1));
  const std::int64_t blocks =
      std::min(teams_of(threads, tuning::max_warp_selected_entries), std::max<std::int64_t>(affordable, 1));
  const buffer spilled{exec, blocks * spilled_marks, sizeof(int)};
  launch_group group{exec};
  if (blocks > 0)
    launch(group, select_long_rows_kernel<Value, Index, threads, tuning::max_shared_marks>, {blocks, threads},
           pass, out, others, elements_of<int>(spilled), spilled_marks);
  if (const std::int64_t warps = teams_of(warp_size, tuning::max_thread_selected_entries); warps > 0)
    launch(group, select_long_rows_kernel<Value, Index, warp_size, tuning::max_warp_selected_entries>,
           {warps, warp_size}, pass, out, others, nullptr, 0);
}

/// Replaces the rows by their best, unless none has more than k entries. Returns whether it has.
bool keep_best(const cuda_executor& exec, unfiltered_rows& given, const epilogue& stages,
               workspace_guard guard) {
  const any_csr_arrays& whole = given.arrays;
  if (!stages.active.has(stage::top_k) || stages.top_k.k >= whole.nnz) return false;
  any_csr_arrays best = cut_rows(exec, whole, stages.top_k.k);
  if (best.nnz == whole.nnz) return false;
  const std::int64_t longest = std::min(whole.cols, whole.nnz - best.nnz + stages.top_k.k);
  if (longest > max_selected_entries && sparse::longest_row(exec, whole.view()) > max_selected_entries)
    detail::fail(error_kind::overflow, "a GPU selects from rows of at most ", max_selected_entries,
                 " entries");

  stage_set keeping{stage::scale, stage::top_k};
  keeping.set(stage::score, !stages.score.may_drop);
  const bool drops = given.is_present.data() != nullptr || !stages.active.within(keeping);
  const std::size_t room = guard(best.nnz * (size_of(best.column_type) + size_of(best.value_type) + 1));
  best.columns = {exec, best.nnz, size_of(best.column_type)};
  best.values = {exec, best.nnz, size_of(best.value_type)};
  buffer is_present{exec, drops ? best.nnz : 0, 1};
  dispatch_value(whole.value_type, [&]<class Value>(std::type_identity<Value>) {
    if constexpr (is_ordered<Value>) {
      (whole.column_type == type_id::int32
           ? select_rows<Value, std::int32_t>
           : select_rows<Value, std::int64_t>)(exec,
                                               {{given.rows, whole},
                                                stages,
                                                elements_of<std::uint8_t>(given.is_present)},
                                               {offsets_of(best), sparse::entries_of(best),
                                                elements_of<std::uint8_t>(is_present)},
                                               longest, room);
    }
  });
  given = {given.rows, std::move(best), std::move(is_present)};
  return true;
}

/// Selection is much quicker if it reads no columns. Where filters drop only a few positions of long rows, it
/// first keeps that many more than k with the other filters. Returns the stages that are left.
stage_set narrow_down(const cuda_executor& exec, unfiltered_rows& given, const epilogue& stages,
                      workspace_guard guard) {
  const any_csr_arrays& whole = given.arrays;
  const stage_set active = stages.active;
  const std::int64_t max_kept = whole.nnz / whole.rows / tuning::min_narrowing;
  if (!active.has(stage::top_k) || (active & positional_filters).empty() ||
      !(active & positional_filters).within(position_stages - stage::allow) ||
      stages.band.triangle != triangle_kind::both || (active.has(stage::mask) && !stages.mask.complement) ||
      stages.top_k.k >= max_kept) {
    return active;
  }
  epilogue wider = stages.only(active - position_stages);
  wider.top_k.k += active.has(stage::band) ? 1 : 0;
  if (active.has(stage::mask)) {
    const sparse::index_reader offsets = stages.mask.mask.bounds.offsets;
    wider.top_k.k +=
        sparse::longest_row(exec, {.rows = whole.rows,
                                   .nnz = whole.nnz,
                                   .offsets = advanced(offsets.data, given.rows.first, offsets.type),
                                   .offset_type = offsets.type});
  }
  const std::size_t entry_bytes = size_of(whole.column_type) + size_of(whole.value_type) + 1;
  const bool pays =
      wider.top_k.k <= max_kept && 4 * whole.rows * (wider.top_k.k + 1) * entry_bytes <= guard(0);
  return pays && keep_best(exec, given, wider, guard) ? (active & position_stages) | stage::top_k : active;
}

}  // namespace
}  // namespace gpu

std::unique_ptr<window_product> filter_rows(const cuda_executor& exec, unfiltered_rows given,
                                            const epilogue& stages, workspace_guard guard) {
  epilogue left = stages.only(gpu::narrow_down(exec, given, stages, guard));
  left.active = gpu::keep_best(exec, given, left, guard) ? stage_set{} : left.active - stage::top_k;
  const gpu::filter_pass pass{{given.rows, given.arrays}, left, elements_of<std::uint8_t>(given.is_present)};
  if (pass.is_present != nullptr || !left.active.within(mapping_filters) ||
      (left.active.has(stage::score) && left.score.may_drop)) {
    gpu::compact(exec, pass, given.arrays);
  } else if (!left.active.empty()) {
    gpu::filter_entries(exec, pass, {});
  }
  return std::make_unique<stored_window>(exec, std::move(given.arrays));
}

void map_rows(const cuda_executor& exec, const window_rows& rows, const epilogue& stages) {
  gpu::filter_entries(exec, {rows, stages}, {});
}

}  // namespace rowmill::spgemm
