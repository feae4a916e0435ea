// The columns of hashed rows whose words are too many for a strip: a warp hashes them again unless they were
// kept, sorts them, and spells out their masks.
#pragma once

#include "spgemm/gpu/kept_words.cuh"
#include "spgemm/gpu/result_columns.cuh"
#include "spgemm/gpu/warp_sort.cuh"
#include "spgemm/gpu/word_table.cuh"

namespace rowmill::spgemm::gpu {

template <bool Packed>
__global__ void __launch_bounds__(tuning::hash_warps* warp_size)
    rehashed_columns_kernel(window_patterns window, row_span rows,
                            const __grid_constant__ hash_scratch scratch, window_storage c) {
  __shared__ word_table::storage tables[tuning::hash_warps];
  __shared__ __align__(16) unsigned all_keys[tuning::hash_warps][tuning::table_slots];
  const overlapping_kernel overlap;
  if (warp_in_grid() >= rows.count) return;
  word_table table{tables[warp_in_block()]};
  unsigned* keys = all_keys[warp_in_block()];

  const auto [row, slot] = rows.rows[warp_in_grid()];
  const row_summary summary = scratch.summaries[slot];
  const masked_word* kept = summary.kept_words > 0 ? kept_room(scratch, slot) + summary.first_kept : nullptr;
  constexpr unsigned places = tuning::max_spelt_words + 1;
  if (kept == nullptr) {
    table.reset();
    table.add_row<Packed>(window, scratch.packed, row, {window, scratch.packed, entries_of(window.a, row)});
  }
  const int words = kept != nullptr ? summary.kept_words : table.size();
  warp_sort<tuning::table_slots>(
      words,
      [&](int place) {
        return kept != nullptr ? (kept[place].word * places) + place
                               : static_cast<unsigned>(table.at(place).word);
      },
      keys);

  // Most such words have few bits set, so the lanes' columns lie close together in C.
  const result_columns out{c, c.offsets[row]};
  for (int first = 0, written = 0; first < words; first += warp_size) {
    masked_word found{};
    if (first + lane() < words) {
      const unsigned key = keys[first + lane()];
      found = kept != nullptr ? load_whole(kept + (key % places))
                              : masked_word{static_cast<int>(key), table.mask_of(static_cast<int>(key))};
    }
    const ranked_word own{found.mask, written + warp_sum_below(__popc(found.mask)) - 1};
    out.with_pointer([&](auto* to) { own.spell(found.word << word_shift, to); });
    written += warp_sum(__popc(found.mask));
  }
}

}  // namespace rowmill::spgemm::gpu
