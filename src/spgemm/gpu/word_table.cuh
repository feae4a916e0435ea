// A warp's hash table from words to masks: the pattern of one row of C. Where columns cluster, a row has far
// fewer words than products, and only the words need sorting.
#pragma once

#include <cstdint>

#include "spgemm/gpu/product_walk.cuh"

namespace rowmill::spgemm::gpu {

/// All lanes call every function but `at` and `mask_of`.
class word_table {
 public:
  __host__ __device__ static constexpr int bytes(int slots) {
    return static_cast<int>((slots * sizeof(masked_word)) + (warp_size * sizeof(walk_source<no_scale>)) +
                            ((table_capacity(slots) + warp_size) * sizeof(std::uint16_t)));
  }

  __device__ word_table(shared_arrays& shared, int slots)
      : entries_{shared.take<masked_word>(slots)},
        sources_{shared.take<walk_source<no_scale>>(warp_size)},
        used_{shared.take<std::uint16_t>(table_capacity(slots) + warp_size)},
        slots_{slots} {
    for (int slot = lane(); slot < slots; slot += warp_size) entries_[slot] = {vacant, 0};
    __syncwarp();
  }

  /// Adds the words of a row of C until they are too many, or too much work. Returns all the row's products.
  __device__ int add_row(const window_patterns& window, packed_rows packed, int row) {
    const std::int64_t end = window.a.offsets[row + 1];
    int products = 0;
    int work = 0;
    for (std::int64_t first = window.a.offsets[row]; first < end; first += warp_size) {
      segment own;
      int own_products = 0;
      if (first + lane() < end) {
        const std::int64_t b_row = window.a.column(first + lane());
        own = whole_row(window.b, b_row);
        own_products = own.length();
        if (packed.words != nullptr) own.end = own.begin + __ldg(packed.lengths + b_row);
      }
      products += warp_sum(own_products);
      if (!complete_) continue;

      const product_walk<> walk{sources_, own};
      work += walk.total();
      complete_ = work <= tuning::most_hashed_words && products <= tuning::most_hashed_products &&
                  lanes_where(own.length() > table_capacity(slots_)) == 0;
      if (!complete_) continue;
      if (packed.words != nullptr) {
        walk.for_each(
            [&](const auto& step) { return step.active ? packed.words[step.position] : masked_word{}; },
            [&](const auto& /*step*/, masked_word found) { add(found); });
      } else {
        walk.for_each([&](const auto& step) { return column_at(window.b, step); },
                      [&](const auto& /*step*/, int column) {
                        add({column >> word_shift, column >= 0 ? 1U << (column & (word_columns - 1)) : 0});
                      });
      }
    }
    return products;
  }

  /// Whether the table holds the whole row.
  [[nodiscard]] __device__ bool complete() const { return complete_; }
  [[nodiscard]] __device__ int size() const { return size_; }

  /// The words, in no order.
  [[nodiscard]] __device__ masked_word at(int place) const { return entries_[used_[place]]; }

  /// For a word that is in the table.
  [[nodiscard]] __device__ unsigned mask_of(int word) const {
    int slot = home_slot(word, slots_);
    while (entries_[slot].word != word) slot = (slot + 1) & (slots_ - 1);
    return entries_[slot].mask;
  }

  __device__ void clear() {
    __syncwarp();
    for (int place = lane(); place < size_; place += warp_size) entries_[used_[place]] = {vacant, 0};
    size_ = 0;
    complete_ = true;
    __syncwarp();
  }

 private:
  static constexpr int vacant = -1;

  /// A lane with nothing to add passes an empty mask.
  __device__ __forceinline__ void add(masked_word found) {
    if (!complete_) return;
    int slot = home_slot(found.word, slots_);
    // Lanes that read one address are served together, but their atomics queue: look before changing.
    const masked_word seen = entries_[slot];
    const unsigned news = seen.word == found.word ? found.mask & ~seen.mask : found.mask;
    __syncwarp();
    int holder = seen.word == found.word ? found.word : vacant - 1;
    if (news != 0) {
      if (holder != found.word) {
        if (seen.word != vacant) slot = (slot + 1) & (slots_ - 1);
        while ((holder = atomicCAS(&entries_[slot].word, vacant, found.word)) != vacant &&
               holder != found.word) {
          slot = (slot + 1) & (slots_ - 1);
        }
      }
      atomicOr(&entries_[slot].mask, news);
    }
    const bool claimed = news != 0 && holder == vacant;
    const unsigned claims = lanes_where(claimed);
    if (claimed) used_[size_ + __popc(claims & lanes_below())] = static_cast<std::uint16_t>(slot);
    size_ += __popc(claims);
    complete_ = size_ <= table_capacity(slots_);
    __syncwarp();
  }

  masked_word* entries_;
  walk_source<no_scale>* sources_;
  std::uint16_t* used_;  // The slots that hold a word, so that neither reading nor clearing scans the table.
  int slots_;
  int size_ = 0;
  bool complete_ = true;
};

}  // namespace rowmill::spgemm::gpu
