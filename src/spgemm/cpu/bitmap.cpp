#include "spgemm/cpu/bitmap.hpp"

#include <utility>

#include "spgemm/cpu/tuning.hpp"
#include "spgemm/cpu/vector_levels.hpp"

namespace rowmill::spgemm::cpu {
namespace {

constexpr std::uint8_t raised = 255;

ROWMILL_LEAF void mark(bitmap marks, std::int64_t word, std::uint64_t mask) {
  marks.words[word - marks.first_word] |= mask;
  marks.flags[word - marks.first_word] = raised;
}

ROWMILL_LEAF void mark_columns(bitmap marks, const std::int32_t* b_columns,
                               std::span<const segment> segments) {
  for (const auto [begin, length] : segments) {
    for (std::int64_t at = begin; at < begin + length; ++at) {
      const auto column = static_cast<std::uint32_t>(b_columns[at]);
      mark(marks, column / word_bits, std::uint64_t{1} << column % word_bits);
    }
  }
}

ROWMILL_LEAF void mark_masks(bitmap marks, const word_masks& b, const left_pattern& a, std::int64_t row) {
  const std::int64_t end = a.offsets[row + 1];
  for (std::int64_t entry = a.offsets[row]; entry < end; ++entry) {
    const auto [numbers, masks, size] = b.row(a.column(entry));
    if (size >= tuning::least_gapless_words && numbers[size - 1] - numbers[0] == size - 1) {
      const std::int64_t first = numbers[0] - marks.first_word;
      for (std::int64_t index = 0; index < size; ++index) marks.words[first + index] |= masks[index];
      std::fill_n(marks.flags + first, size, raised);
    } else {
      for (std::int64_t index = 0; index < size; ++index) mark(marks, numbers[index], masks[index]);
    }
  }
}

/// Lists the set bits and returns how many there are. The first `Blind` are written whether they are set or
/// not, which costs less than a mispredicted branch.
template <class Level, int Blind>
ROWMILL_LEAF int list_few_bits(std::uint64_t bits, std::int32_t first, std::int32_t* list) {
  const int count = std::popcount(bits);
  if (count > Blind) {
    Level::list_bits(bits, first, list);
    return count;
  }
  for (int index = 0; index < Blind; ++index, bits &= bits - 1) {
    list[index] = static_cast<std::int32_t>(static_cast<std::uint32_t>(first) + std::countr_zero(bits));
    asm("" : "+r"(bits));  // Packing these into a vector would cost more than the stores.
  }
  return count;
}

template <class Level>
ROWMILL_LEAF std::int64_t collect(bitmap marks, std::int64_t words, word_list& found) {
  std::int32_t* numbers = found.numbers;
  std::uint64_t* masks = found.masks;
  std::int64_t size = 0;
  for (std::int32_t first = 0; first < words; first += word_bits) {
    size += list_few_bits<Level, 4>(Level::pack_flags(marks.flags + first), first, numbers + size);
  }
  std::int64_t columns = 0;
  for (std::int64_t index = 0; index < size; ++index) {
    const std::int32_t word = numbers[index];
    const std::uint64_t mask = std::exchange(marks.words[word], 0);
    marks.flags[word] = 0;
    numbers[index] = static_cast<std::int32_t>(marks.first_word + word);
    masks[index] = mask;
    columns += std::popcount(mask);
  }
  found.size = size;
  return columns;
}

template <class Level>
ROWMILL_LEAF std::int64_t take_columns(word_list& found, bool crowded, std::int32_t* columns) {
  const auto [numbers, masks, size] = found;
  std::int64_t listed = 0;
  std::int64_t index = 0;
  for (; index < size && listed < tuning::batch_columns; ++index) {
    const std::int32_t first = numbers[index] * word_bits;
    if (crowded) {
      Level::list_bits(masks[index], first, columns + listed);
      listed += std::popcount(masks[index]);
    } else {
      listed += list_few_bits<Level, tuning::crowded_word_columns>(masks[index], first, columns + listed);
    }
  }
  found = {numbers + index, masks + index, size - index};
  return listed;
}

}  // namespace

bitmap_leaves bitmap_leaves_for(vector_level level) {
  return dispatch_level(level, []<class Level>(Level) {
    return bitmap_leaves{Level::template compiled<mark_columns>, Level::template compiled<mark_masks>,
                         Level::template compiled<collect<Level>>,
                         Level::template compiled<take_columns<Level>>};
  });
}

}  // namespace rowmill::spgemm::cpu
