// The dense accumulator for a group of rows at once, one in each lane of a vector: C(g, j) += A(g, k)·B(k,
// j). Each column has a vector of sums, and each word of the bitmap a vector of masks. A lane whose row does
// not name k adds +0, which changes no bit, since a sum that starts at +0 is never −0.
#include <algorithm>
#include <cstring>
#include <utility>

#include "spgemm/cpu/accumulators.hpp"
#include "spgemm/cpu/bit_lists.hpp"

namespace rowmill::spgemm::cpu {
namespace {

/// A number for each of a group's rows, in the level's vectors.
template <class Level, class Number>
struct lane_vectors {
  static constexpr int width = std::min<int>(group_rows, sizeof(typename Level::keys) / sizeof(Number));
  static constexpr int parts = group_rows / width;
  using word = std::conditional_t<sizeof(Number) == 4, std::uint32_t, std::uint64_t>;
  using numbers [[gnu::vector_size(width * sizeof(Number)), gnu::may_alias]] = Number;
  using words [[gnu::vector_size(width * sizeof(Number))]] = word;

  /// All ones in the lanes of the owners.
  ROWMILL_LEAF static void spread(unsigned owners, words (&masks)[parts]) {
    for (int part = 0; part < parts; ++part) {
      words places{};
      for (int lane = 0; lane < width; ++lane) places[lane] = (part * width) + lane;
      masks[part] = words{} - ((words{} + owners) >> places & 1);
    }
  }
};

/// Marks the group's columns, and lists the words that have any.
template <class Level>
ROWMILL_LEAF std::int64_t mark_group(const word_masks& b, const lane_space& lanes, std::uint8_t* flags,
                                     std::int32_t* found) {
  using vectors = lane_vectors<Level, std::uint64_t>;
  const row_group& group = *lanes.group;
  const auto [numbers, masks, size] = b.words();
  const std::int64_t* offsets = b.offsets();
  const std::int64_t first_word = group.span.first / word_bits;
  auto* words = reinterpret_cast<typename vectors::numbers*>(lanes.words);
  for (const auto [b_row, owners] : std::span{group.steps}.first(group.count)) {
    typename vectors::words owned[vectors::parts];
    vectors::spread(owners, owned);
    for (std::int64_t at = offsets[b_row], end = offsets[b_row + 1]; at < end; ++at) {
      const std::int64_t word = numbers[at] - first_word;
      const std::uint64_t mask = masks[at];
      for (int part = 0; part < vectors::parts; ++part)
        words[(word * vectors::parts) + part] |= owned[part] & mask;
      flags[word] = raised_flag;
    }
  }
  std::int64_t listed = 0;
  for (std::int32_t first = 0; first * std::int64_t{word_bits} < group.span.width(); first += word_bits) {
    listed += list_few_bits<Level, tuning::crowded_flag_words>(Level::pack_flags(flags + first), first,
                                                               found + listed);
    std::memset(flags + first, 0, word_bits);
  }
  return listed;
}

template <class Level, class Real>
ROWMILL_LEAF void add_group(const right_pattern& b, const lane_space& lanes, const Real* scales,
                            const Real* factors) {
  using vectors = lane_vectors<Level, Real>;
  using numbers = typename vectors::numbers;
  using words = typename vectors::words;
  constexpr int parts = vectors::parts;
  const row_group& group = *lanes.group;
  auto* const sums = static_cast<numbers*>(lanes.sums);
  const std::int64_t first_column = group.span.first;
  const std::int32_t* const columns = b.columns;
  for (std::int64_t step = 0; step < group.count; ++step) {
    const auto [begin, length] = whole_row(b, group.steps[step].b_row);
    words owned[parts];
    vectors::spread(group.steps[step].owners, owned);
    Real gathered[group_rows];
    for (int row = 0; row < group_rows; ++row) gathered[row] = scales[group.entries[step][row]];
    numbers by[parts];
    std::memcpy(by, gathered, sizeof by);
    const auto add = [&](std::int64_t place, Real factor) __attribute__((always_inline)) {
      for (int part = 0; part < parts; ++part)
        sums[(place * parts) + part] += numbers(words(by[part] * factor) & owned[part]);
    };
    if (columns[begin + length - 1] - columns[begin] == length - 1) {
      const std::int64_t shift = columns[begin] - first_column - begin;
#pragma GCC unroll 2
      for (std::int64_t at = begin; at < begin + length; ++at) add(at + shift, factors[at]);
    } else {
#pragma GCC unroll 2
      for (std::int64_t at = begin; at < begin + length; ++at) add(columns[at] - first_column, factors[at]);
    }
  }
}

/// Moves one row's sums to C, and clears them.
template <class Real>
void take_lane(const task& work, int row, std::span<const std::int32_t> columns, std::int64_t slot) {
  const lane_space& lanes = work.space.lanes;
  Real* sums = static_cast<Real*>(lanes.sums) + row;
  const std::int64_t first_column = lanes.group->span.first;
  auto* next = static_cast<Real*>(work.values_at(slot));
#pragma GCC unroll 4
  for (const std::int32_t column : columns)
    *next++ = std::exchange(sums[(column - first_column) * group_rows], 0);
}

/// Lists a batch of one row's columns from the front of the `found` words, and clears and drops those.
template <class Level>
ROWMILL_LEAF std::int64_t take_lane_columns(std::uint64_t* masks, std::span<const std::int32_t>& found,
                                            std::int32_t first_column, std::int32_t* columns) {
  std::int64_t listed = 0;
  std::size_t index = 0;
  for (; index < found.size() && listed < tuning::batch_columns; ++index) {
    const std::uint64_t mask = std::exchange(masks[std::ptrdiff_t{found[index]} * group_rows], 0);
    Level::list_bits(mask, first_column + (found[index] * word_bits), columns + listed);
    listed += std::popcount(mask);
  }
  found = found.subspan(index);
  return listed;
}

ROWMILL_LEAF void count_lanes(std::uint64_t* masks, std::span<const std::int32_t> found,
                              std::int64_t* entries) {
  std::int64_t counts[group_rows]{};
  for (const std::ptrdiff_t word : found) {
    for (int row = 0; row < group_rows; ++row)
      counts[row] += std::popcount(std::exchange(masks[(word * group_rows) + row], 0));
  }
  std::copy_n(counts, group_rows, entries);
}

void clear_for_group(task& work) {
  lane_space& lanes = work.space.lanes;
  const std::int64_t words = (lanes.group->span.width() + word_bits - 1) / word_bits;
  if (work.kind != phase::refill) work.space.clear_marks(words);
  const std::int64_t cleared = lanes.cleared_columns / word_bits;
  if (words <= cleared) return;
  std::fill(lanes.words + (cleared * group_rows), lanes.words + (words * group_rows), 0);
  const std::int64_t word_bytes = word_bits * group_rows * work.value_bytes;
  std::memset(static_cast<std::byte*>(lanes.sums) + (cleared * word_bytes), 0,
              (words - cleared) * word_bytes);
  lanes.cleared_columns = words * word_bits;
}

template <class Level, class Real>
void compute_group(task& work, std::int64_t first_row) {
  workspace& space = work.space;
  const lane_space& lanes = space.lanes;
  std::span<const std::int32_t> found;
  if (work.kind != phase::refill) {
    const std::int64_t words =
        compiled<Level, mark_group<Level>>(*work.masks, lanes, space.marks.flags, space.found.numbers);
    found = {space.found.numbers, static_cast<std::size_t>(words)};
  }
  if (work.kind == phase::count) {
    std::int64_t entries[group_rows];
    compiled<Level, count_lanes>(lanes.words, found, entries);
    for (int row = 0; row < group_rows; ++row) {
      work.slot += entries[row];
      work.end_row(first_row + row);
    }
    space.widest_strip = std::max(space.widest_strip, lanes.group->span.width());
    return;
  }
  const bool has_values = work.value_bytes > 0;
  if (has_values) {
    compiled<Level, add_group<Level, Real>>(
        work.window.b, lanes, static_cast<const Real*>(work.values.a) + work.window.a.offsets[first_row],
        static_cast<const Real*>(work.values.b));
  }
  for (int row = 0; row < group_rows; ++row) {
    if (work.kind == phase::refill) {
      const std::int64_t end = work.c.offsets[first_row + row + 1];
      for (slot_range batch; work.slot < end; work.slot += batch.count) {
        batch = {work.slot, std::min(tuning::batch_columns, end - work.slot)};
        take_lane<Real>(work, row, work.stored_columns(batch), work.slot);
      }
    }
    for (std::span<const std::int32_t> rest = found; !rest.empty();) {
      const std::int64_t count = compiled<Level, take_lane_columns<Level>>(
          lanes.words + row, rest, static_cast<std::int32_t>(lanes.group->span.first), space.columns);
      if (has_values) take_lane<Real>(work, row, {space.columns, space.columns + count}, work.slot);
      work.store_columns(space.columns, {work.slot, count});
      work.slot += count;
    }
  }
}

}  // namespace

std::int64_t lane_rows(task& work, std::int64_t row) {
  lane_space& lanes = work.space.lanes;
  if (work.kind != phase::refill && work.masks == nullptr) return 0;
  if (!lanes.group->merge(work.window, row, lanes.min_sharing) || lanes.group->span.width() > lanes.columns)
    return 0;
  clear_for_group(work);
  dispatch_level(work.level, [&]<class Level>(Level) {
    work.window.value_type == type_id::float32 ? compute_group<Level, float>(work, row)
                                               : compute_group<Level, double>(work, row);
  });
  work.last_dense = {};
  return group_rows;
}

}  // namespace rowmill::spgemm::cpu
