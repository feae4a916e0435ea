#include "spgemm/cpu/row_group.hpp"

#include <algorithm>
#include <bit>

#include "spgemm/cpu/vector_levels.hpp"

namespace rowmill::spgemm::cpu {
namespace {

std::size_t word_bytes(std::int64_t columns) {
  return (columns / word_bits + 2) * group_rows * sizeof(std::uint64_t);
}

template <class Index>
bool merge_rows(const window_patterns& window, const std::int64_t* offsets, const Index* named,
                double min_sharing, row_group& group) {
  constexpr Index finished = std::numeric_limits<Index>::max();
  const right_pattern& b = window.b;
  const auto last = static_cast<std::int32_t>(offsets[group_rows] - offsets[0]) - 1;
  std::int32_t next[group_rows];
  std::int32_t ends[group_rows];
  for (int row = 0; row < group_rows; ++row) {
    next[row] = static_cast<std::int32_t>(offsets[row] - offsets[0]);
    ends[row] = static_cast<std::int32_t>(offsets[row + 1] - offsets[0]);
  }
  std::int64_t shared = 0;
  std::int64_t products = 0;
  std::int32_t first_column = INT32_MAX;
  std::int32_t last_column = -1;
  const auto pays = [&] {
    return static_cast<double>(products) >= min_sharing * static_cast<double>(shared);
  };
  for (std::int64_t count = 0, taken = 0; taken <= last;) {
    if (count == tuning::max_group_steps || (count == tuning::judged_group_steps && !pays())) return false;
    Index heads[group_rows];
    Index least = finished;
#pragma GCC unroll 8
    for (int row = 0; row < group_rows; ++row) {
      heads[row] =
          named[std::min(next[row], last)] | (static_cast<Index>(ends[row] - 1 - next[row]) >> 31 & finished);
      least = std::min(least, heads[row]);
    }
    unsigned owners = 0;
    int sharers = 0;
#pragma GCC unroll 8
    for (int row = 0; row < group_rows; ++row) {
      const int owns = heads[row] == least ? 1 : 0;
      group.entries[count][row] = std::min(next[row], last);
      owners |= static_cast<unsigned>(owns) << row;
      sharers += owns;
      next[row] += owns;
    }
    taken += sharers;
    const auto [begin, length] = whole_row(b, least);
    if (length == 0) continue;
    group.steps[count] = {least, owners};
    group.count = ++count;
    shared += length;
    products += length * sharers;
    first_column = std::min(first_column, b.columns[begin]);
    last_column = std::max(last_column, b.columns[begin + length - 1]);
  }
  group.span = {first_column / word_bits * word_bits, std::int64_t{last_column} + 1};
  min_sharing += static_cast<double>(group.span.width()) / tuning::group_columns_per_sharing;
  return products >= tuning::min_group_segment * (last + 1) && pays();
}

}  // namespace

bool row_group::merge(const window_patterns& window, std::int64_t row, double min_sharing) {
  const std::int64_t* offsets = window.a.offsets + row;
  const std::int64_t all = offsets[group_rows] - offsets[0];
  return all > 0 && all <= group_rows * tuning::max_group_steps && window.b.rows < INT32_MAX &&
         with_columns(
             window.a, offsets[0],
             [&](const auto* named) { return merge_rows(window, offsets, named, min_sharing, *this); });
}

std::size_t lane_space::bytes(type_id value_type) const {
  return cache_line + word_bytes(columns) + ((columns + word_bits) * group_rows * size_of(value_type));
}

void lane_space::lay_out(void* memory) {
  const auto address = reinterpret_cast<std::uintptr_t>(memory);
  auto* first = static_cast<std::byte*>(memory) + (whole_lines(address) - address);
  words = reinterpret_cast<std::uint64_t*>(first);
  sums = first + word_bytes(columns);
}

lane_space plan_lanes(const window_patterns& window, vector_level level, row_group& scratch) {
  const int vector_bytes = dispatch_level(level, []<class Level>(Level) { return Level::lanes * 4; });
  const auto vectors = std::max<std::size_t>(1, group_rows * size_of(window.value_type) / vector_bytes);
  lane_space plan{.min_sharing = tuning::min_group_sharing +
                                 (tuning::sharing_per_vector * static_cast<double>(vectors))};
  const std::int64_t groups = window.a.rows / group_rows;
  const std::int64_t samples = std::min(tuning::sampled_groups, (groups + 7) / 8);
  std::int64_t paying = 0;
  for (std::int64_t sample = 0; sample < samples; ++sample) {
    if (!scratch.merge(window, (2 * sample + 1) * groups / (2 * samples) * group_rows, plan.min_sharing) ||
        scratch.span.width() > tuning::max_group_columns)
      continue;
    ++paying;
    plan.columns = std::max(plan.columns, std::min(2 * scratch.span.width(), window.b.cols));
  }
  return paying * tuning::groups_per_paying_one >= samples ? plan : lane_space{};
}

}  // namespace rowmill::spgemm::cpu
