// The numeric phase on B's bitmap index. A warp owns a *page* of a row, one word or a few, and each lane one
// column of each, whose accumulator is a register. So terms are added in A's order with no conflicts and no
// barriers, while many are being fetched.
#pragma once

#include "spgemm/gpu/ordered_add.cuh"
#include "spgemm/gpu/result_columns.cuh"

namespace rowmill::spgemm::gpu {

/// A page of a row of B.
template <int Words>
struct alignas(Words == 1 ? 8 : 16) index_page {
  ranked_word words[Words];

  [[nodiscard]] __device__ bool is_empty() const {
    unsigned masks = 0;
#pragma unroll
    for (const ranked_word& word : words) masks |= word.mask;
    return masks == 0;
  }
};

/// What an entry of A brings to a page of C.
template <class Value, int Words>
struct alignas(16) scaled_page {
  index_page<Words> of_b;
  Value scale;
};

/// Adds a row of A's terms to the sums of the lane's columns. `listed` has a place for each lane. All lanes
/// call it.
template <class Semiring, class Value, int Words>
__device__ __forceinline__ void add_pages(const window_patterns& window, const window_values& values,
                                          const index_page<Words>* pages, a_entries entries,
                                          scaled_page<Value, Words>* listed, Value (&sums)[Words]) {
  using scaled = scaled_page<Value, Words>;
  constexpr int batch = tuning::bitmap_index_steps_in_flight / Words;
  const operand_reader<Semiring> reader{window, values};
  // Each round reads the names of the round after the next, and the pages of the next.
  const auto name_at = [&](std::int64_t first) {
    return first + lane() < entries.end ? static_cast<int>(window.a.column(first + lane())) : -1;
  };
  const auto page_at = [&](std::int64_t first, int name) {
    if (name < 0) return scaled{};
    return scaled{load_whole(pages + name), reader.scale_of({first, entries.end})};
  };
  scaled next = page_at(entries.begin, name_at(entries.begin));
  int name = name_at(entries.begin + warp_size);

  for (std::int64_t first = entries.begin; first < entries.end; first += warp_size) {
    // Empty pages go to the end of the list, where they fill the last batch.
    const bool has_terms = !next.of_b.is_empty();
    const unsigned with_terms = lanes_where(has_terms);
    const int count = __popc(with_terms);
    const int earlier = __popc(with_terms & lanes_below());
    __syncwarp();
    store_whole(listed + (has_terms ? earlier : count + lane() - earlier), next);
    __syncwarp();
    next = page_at(first + warp_size, name);
    name = name_at(first + (2 * warp_size));

#pragma unroll 1
    for (int done = 0; done < count; done += batch) {
      Value scales[batch];
      Value factors[batch][Words];
      bool present[batch][Words];
#pragma unroll
      for (int at = 0; at < batch; ++at) {
        const scaled page = load_whole(listed + done + at);
        scales[at] = page.scale;
#pragma unroll
        for (int word = 0; word < Words; ++word) {
          present[at][word] = (page.of_b.words[word].mask & bit_of(lane())) != 0;
          factors[at][word] =
              present[at][word] ? reader.b_value(page.of_b.words[word].slot_of(lane())) : Value{};
        }
      }
      __syncwarp();  // Keeps the compiler from waiting for one load before it has started the others.
#pragma unroll
      for (int at = 0; at < batch * Words; ++at) {
        if (present[at / Words][at % Words])
          sums[at % Words] = Semiring::add(
              sums[at % Words], Semiring::multiply(scales[at / Words], factors[at / Words][at % Words]));
      }
    }
  }
}

/// Writes whichever of `c.columns` and `c.values` are not null. Warps take one page of all rows before the
/// next, so those in flight share their part of B.
template <class Semiring, int Words>
__global__ void __launch_bounds__(tuning::bitmap_index_warps* warp_size,
                                  tuning::resident_warps / tuning::bitmap_index_warps)
    fill_by_bitmap_index_kernel(window_patterns window, window_values values, bitmap_index b_index,
                                window_storage c) {
  using value = typename Semiring::value_type;
  __shared__ scaled_page<value, Words> listed[tuning::bitmap_index_warps][warp_size];
  const auto rows = static_cast<int>(window.a.rows);
  const int first_word = warp_in_grid() / rows * Words;
  const int row = warp_in_grid() % rows;
  if (first_word >= b_index.words) return;
  const unsigned* masks = b_index.c_masks + (row * b_index.words);
  if (lanes_where(masks[first_word + (lane() % Words)] != 0) == 0) return;
  value sums[Words];
#pragma unroll
  for (value& sum : sums) sum = Semiring::zero();
  if (c.values != nullptr) {
    add_pages<Semiring>(
        window, values,
        reinterpret_cast<const index_page<Words>*>(b_index.b_words + (first_word * window.b.rows)),
        entries_of(window.a, row), listed[warp_in_block()], sums);
  }

  int earlier = 0;
  for_each_in_warp(first_word, [&](int other) { earlier += __popc(masks[other]); });
  earlier = warp_sum(earlier);
  const std::int64_t position = c.offsets[row];
#pragma unroll
  for (int word = 0; word < Words; ++word) {
    const ranked_word own{masks[first_word + word], earlier - 1};
    earlier += __popc(own.mask);
    if ((own.mask & bit_of(lane())) == 0) continue;
    if (c.columns != nullptr)
      result_columns{c, position}.store(own.slot_of(lane()), ((first_word + word) << word_shift) + lane());
    if (c.values != nullptr) static_cast<value*>(c.values)[position + own.slot_of(lane())] = sums[word];
  }
}

}  // namespace rowmill::spgemm::gpu
