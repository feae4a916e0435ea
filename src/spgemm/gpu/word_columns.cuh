// The columns of hashed rows: a warp sorts a row's words and spells out their masks.
#pragma once

#include "spgemm/gpu/result_columns.cuh"
#include "spgemm/gpu/warp_sort.cuh"
#include "spgemm/gpu/word_table.cuh"

namespace rowmill::spgemm::gpu {

/// Writes the columns of `sorted_word(0)` to `sorted_word(words - 1)`. All lanes call it.
template <class SortedWord>
__device__ void write_words(int words, SortedWord sorted_word, bit_code* stage, const window_storage& c,
                            std::int64_t position) {
  for (int first = 0; first < words; first += warp_size) {
    const masked_word own = first + lane() < words ? sorted_word(first + lane()) : masked_word{};
    position += write_set_bits(own.mask, stage, {c, position}, [&](int code) {
      return (__shfl_sync(all_lanes, own.word, code >> word_shift) << word_shift) +
             (code & (word_columns - 1));
    });
  }
}

__global__ void __launch_bounds__(tuning::hash_warps* warp_size)
    kept_columns_kernel(row_span rows, hash_scratch scratch, window_storage c) {
  constexpr unsigned most = tuning::most_kept_words;
  static_assert(most <= 2 * word_columns, "a key holds a word and its place");
  __shared__ __align__(16) unsigned all_keys[tuning::hash_warps][most];
  __shared__ bit_code stages[tuning::hash_warps][bit_stage_length];
  if (warp_in_grid() >= rows.count) return;
  const listed_row listed = rows.rows[warp_in_grid()];
  const std::int64_t position = c.offsets[listed.row];
  const int words = scratch.summaries[listed.slot].kept_words;
  const masked_word* kept = scratch.kept + (std::int64_t{listed.slot} * scratch.plan.kept_words);

  unsigned* keys = all_keys[warp_in_block()];
  warp_sort<most>(words, [&](int place) { return (kept[place].word * most) + place; }, keys);
  write_words(
      words, [&](int rank) { return load_whole(kept + (keys[rank] % most)); }, stages[warp_in_block()], c,
      position);
}

/// For rows whose words were too many to keep.
template <bool Packed>
__global__ void __launch_bounds__(tuning::hash_warps* warp_size)
    rehashed_columns_kernel(window_patterns window, row_span rows, hash_scratch scratch, window_storage c) {
  __shared__ word_table::storage tables[tuning::hash_warps];
  __shared__ __align__(16) unsigned all_keys[tuning::hash_warps][tuning::table_slots];
  __shared__ bit_code stages[tuning::hash_warps][bit_stage_length];
  if (warp_in_grid() >= rows.count) return;
  word_table table{tables[warp_in_block()]};
  unsigned* keys = all_keys[warp_in_block()];

  const int row = rows.rows[warp_in_grid()].row;
  table.reset();
  table.add_row<Packed>(window, scratch.packed, entries_of(window.a, row));
  warp_sort<tuning::table_slots>(
      table.size(), [&](int place) { return static_cast<unsigned>(table.at(place).word); }, keys);
  const auto sorted_word = [&](int rank) {
    const int word = static_cast<int>(keys[rank]);
    return masked_word{word, table.mask_of(word)};
  };
  write_words(table.size(), sorted_word, stages[warp_in_block()], c, c.offsets[row]);
}

}  // namespace rowmill::spgemm::gpu
