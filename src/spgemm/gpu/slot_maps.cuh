// Three ways from a column to its slot among a strip's sorted columns, all in one table of shared memory.
// With words, a slot is the rank of its word's first column plus the set bits below its own.
//
// All lanes construct a map together. `slot_of` gives -1 for a column that the strip lacks, and for -1.
#pragma once

#include "spgemm/gpu/segments.cuh"

namespace rowmill::spgemm::gpu {

/// A strip's columns, in shared memory.
struct strip_columns {
  const int* columns;
  int count;
  column_range range;

  /// Words are counted from the strip's first column.
  [[nodiscard]] __device__ unsigned offset_of(int column) const {
    return static_cast<unsigned>(column) - range.first;
  }
  [[nodiscard]] __device__ unsigned last_offset() const { return offset_of(range.last); }
  [[nodiscard]] __device__ int word_at(int rank) const {
    return static_cast<int>(offset_of(columns[rank]) >> word_shift);
  }

  /// All lanes call it and get it.
  [[nodiscard]] __device__ int count_words() const {
    int words = 0;
    for (int rank = 1 + lane(); rank < count; rank += warp_size)
      words += word_at(rank) != word_at(rank - 1) ? 1 : 0;
    return 1 + warp_sum(words);
  }
};

struct alignas(8) ranked_word {
  unsigned mask;
  unsigned tag;  ///< The rank; in a hash table, the word too.
};

__device__ inline int slot_in_word(unsigned mask, unsigned rank, unsigned offset) {
  // Puts the column's own bit on top, with only those below it left.
  const unsigned through = mask << (~offset % word_columns);
  return static_cast<int>(through) < 0 ? static_cast<int>(rank) + __popc(through) - 1 : -1;
}

/// Enters a strip's words into a map. Each lane reads a run of the columns, so that few share a word: the
/// lane with a word's first column calls `put(word, rank, mask)`, and others add to `find(word)` afterwards.
template <class Put, class Find>
__device__ void enter_words(const strip_columns& strip, Put put, Find find) {
  const int run = ((strip.count + warp_size - 1) / warp_size) | 1;  // Odd, to meet every bank.
  const int begin = lane() * run;
  const int end = min(begin + run, strip.count);
  const int inherited = begin > 0 && begin < end ? strip.word_at(begin - 1) : -1;
  unsigned inherited_mask = 0;
  int word = inherited;
  int first_rank = 0;
  unsigned mask = 0;
  const auto finish_word = [&] {
    if (word == inherited) {
      inherited_mask = mask;
    } else {
      put(word, first_rank, mask);
    }
  };
  for (int rank = begin; rank < end; ++rank) {
    const unsigned offset = strip.offset_of(strip.columns[rank]);
    if (static_cast<int>(offset >> word_shift) != word) {
      finish_word();
      word = static_cast<int>(offset >> word_shift);
      first_rank = rank;
      mask = 0;
    }
    mask |= 1U << (offset % word_columns);
  }
  finish_word();
  __syncwarp();
  unsigned* shared_mask = inherited_mask != 0 ? &find(inherited)->mask : nullptr;
  __syncwarp();
  if (inherited_mask != 0) atomicOr(shared_mask, inherited_mask);
}

/// For a strip that spans fewer words than the table has slots: every word has its own.
class direct_map {
 public:
  __device__ static bool suits(const strip_columns& strip, int slots) {
    return static_cast<int>(strip.last_offset() >> word_shift) < slots;
  }

  __device__ direct_map(const strip_columns& strip, ranked_word* table) : strip_{strip}, table_{table} {
    for (int word = lane(); word <= static_cast<int>(strip.last_offset() >> word_shift); word += warp_size)
      table[word] = {};
    __syncwarp();
    enter_words(
        strip, [=](int word, int rank, unsigned mask) { table[word] = {mask, static_cast<unsigned>(rank)}; },
        [=](int word) { return table + word; });
  }

  [[nodiscard]] __device__ int slot_of(int column) const {
    const unsigned offset = strip_.offset_of(column);
    const ranked_word found = offset <= strip_.last_offset() ? table_[offset >> word_shift] : ranked_word{};
    return slot_in_word(found.mask, found.tag, offset);
  }

 private:
  strip_columns strip_;
  const ranked_word* table_;
};

/// For a strip with few words, far apart.
class hashed_map {
 public:
  __device__ static bool suits(const strip_columns& strip, int slots) {
    return strip.last_offset() >> word_shift < vacant >> rank_bits &&
           (strip.count <= slots / 2 || strip.count_words() <= slots / 2);
  }

  __device__ hashed_map(const strip_columns& strip, ranked_word* table, int slots)
      : strip_{strip}, table_{table}, slots_{slots} {
    for (int slot = lane(); slot < slots; slot += warp_size) table[slot] = {0, vacant};
    __syncwarp();
    const auto put = [=](int word, int rank, unsigned mask) {
      int slot = home_slot(word, slots);
      while (atomicCAS(&table[slot].tag, vacant, (static_cast<unsigned>(word) << rank_bits) | rank) !=
             vacant) {
        slot = (slot + 1) & (slots - 1);
      }
      table[slot].mask = mask;
    };
    enter_words(strip, put, [=](int word) {
      int slot = home_slot(word, slots);
      while (table[slot].tag >> rank_bits != word) slot = (slot + 1) & (slots - 1);
      return table + slot;
    });
  }

  [[nodiscard]] __device__ int slot_of(int column) const {
    if (column < 0) return -1;
    const unsigned offset = strip_.offset_of(column);
    const unsigned word = offset >> word_shift;
    int slot = home_slot(static_cast<int>(word), slots_);
    ranked_word found = table_[slot];
    while (found.tag >> rank_bits != word && found.mask != 0) {
      slot = (slot + 1) & (slots_ - 1);
      found = table_[slot];
    }
    return slot_in_word(found.mask, found.tag % (1U << rank_bits), offset);
  }

 private:
  static constexpr int rank_bits = 10;
  static constexpr unsigned vacant = UINT_MAX;

  strip_columns strip_;
  ranked_word* table_;
  int slots_;
};

/// For any strip: a binary search of its columns.
class searched_map {
 public:
  __device__ searched_map(const strip_columns& strip, ranked_word* table)
      : columns_{reinterpret_cast<int*>(table)}, count_{strip.count} {
    for (int rank = lane(); rank < count_; rank += warp_size) columns_[rank] = strip.columns[rank];
  }

  [[nodiscard]] __device__ int slot_of(int column) const {
    int slot = 0;
    for (int length = count_; length > 1; length -= length / 2) {
      if (columns_[slot + (length / 2)] <= column) slot += length / 2;
    }
    return columns_[slot] == column ? slot : -1;
  }

 private:
  int* columns_;
  int count_;
};

}  // namespace rowmill::spgemm::gpu
