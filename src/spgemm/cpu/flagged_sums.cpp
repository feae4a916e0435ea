#include "spgemm/cpu/flagged_sums.hpp"

#include <algorithm>
#include <type_traits>

#include "spgemm/cpu/bit_lists.hpp"
#include "spgemm/cpu/operand_values.hpp"
#include "spgemm/cpu/prefetch.hpp"
#include "spgemm/cpu/scratch_array.hpp"
#include "spgemm/semiring.hpp"

namespace rowmill::spgemm::cpu {
namespace {

/// Lists the columns in some words whose flags are raised, and lowers those.
template <class Level>
ROWMILL_LEAF std::int64_t list_flags(std::uint8_t* flags, column_range range, std::int32_t* columns) {
  std::int32_t* next = columns;
  for (std::int64_t first = range.first / word_bits * word_bits; first < range.end; first += word_bits) {
    const std::uint64_t bits = Level::pack_flags(flags + first);
    std::fill_n(flags + first, word_bits, 0);
    next += list_few_bits<Level, tuning::crowded_word_columns>(bits, static_cast<std::int32_t>(first), next);
  }
  return next - columns;
}

std::int64_t padded_columns(const window_patterns& window) {
  return detail::divide_up(window.b.cols, word_bits) * word_bits;
}

}  // namespace

std::size_t flagged_sums::bytes_for(const window_patterns& window) {
  return padded_columns(window) * (size_of(window.value_type) + 1);
}

flagged_sums::flagged_sums(const window_patterns& window, const window_values& values, vector_level level,
                           void* memory)
    : window_{window},
      values_{values},
      level_{level},
      leaves_{sum_leaves_for(window.semiring, window.value_type, level)},
      value_bytes_{size_of(window.value_type)},
      sums_{static_cast<std::byte*>(memory)},
      flags_{static_cast<std::uint8_t*>(memory) + (padded_columns(window) * value_bytes_)},
      add_terms_{add_terms<plus_pair, false>} {
  if (window.value_type == type_id::none) return;
  dispatch_semiring(window.semiring, window.value_type,
                    [&]<class Semiring>(Semiring) { add_terms_ = add_terms<Semiring, true>; });
}

void flagged_sums::clear() const {
  leaves_.clear(sums_, padded_columns(window_));
  std::fill_n(flags_, padded_columns(window_), 0);
}

column_range flagged_sums::add_row(std::int64_t row) const {
  const std::int64_t cols = window_.b.cols;
  return add_terms_(*this, row, {window_.half.begin_in(row, cols), window_.half.end_in(row, cols)});
}

void flagged_sums::drop(sparse::index_reader columns, std::int64_t first, std::int64_t end) const {
  std::uint8_t* const flags = flags_;
  const std::int64_t cols = window_.b.cols;
  const auto drop_each = [=](auto forget_sum) {
    for (std::int64_t entry = first; entry < end; ++entry) {
      const std::int64_t column = columns[entry];
      if (column < 0 || column >= cols) continue;
      flags[column] = 0;
      forget_sum(column);
    }
  };
  if (value_bytes_ == 0) return drop_each([](std::int64_t /*column*/) {});
  dispatch_value(window_.value_type, [&]<class Value>(std::type_identity<Value>) {
    Value zero{};
    leaves_.clear(&zero, 1);
    drop_each([zero, sums = reinterpret_cast<Value*>(sums_)](std::int64_t column) { sums[column] = zero; });
  });
}

std::int64_t flagged_sums::take(column_range range, std::int32_t* columns, void* values) const {
  const std::int64_t count = dispatch_level(
      level_, [&]<class Level>(Level) { return compiled<Level, list_flags<Level>>(flags_, range, columns); });
  leaves_.take_dense({sums_}, {columns, static_cast<std::size_t>(count)}, values);
  return count;
}

std::int64_t flagged_sums::take(column_range range, sparse::index_reader wanted, std::int64_t first,
                                std::int64_t end, std::int32_t* columns, void* values) const {
  std::int64_t count = 0;
  for (std::int64_t entry = first; entry < end; ++entry) {
    columns[count] = static_cast<std::int32_t>(wanted[entry]);
    count += flags_[columns[count]] & 1U;
  }
  leaves_.take_dense({sums_}, {columns, static_cast<std::size_t>(count)}, values);
  leaves_.clear(sums_ + (range.first * value_bytes_), range.width());
  std::fill_n(flags_ + range.first, range.width(), 0);
  return count;
}

template <class Semiring, bool HasValues>
column_range flagged_sums::add_terms(const flagged_sums& own, std::int64_t row, column_range range) {
  using value = typename Semiring::value_type;
  // Copies, since a store to a flag might change any member, and the bound operators too.
  const left_pattern a = own.window_.a;
  const right_pattern b = own.window_.b;
  const operand_values<Semiring> scales{own.values_.a};
  const operand_values<Semiring> factors{own.values_.b};
  auto* const sums = reinterpret_cast<value*>(own.sums_);
  std::uint8_t* const flags = own.flags_;
  const std::int64_t usual_length =
      std::clamp<std::int64_t>(b.nnz / b.rows, 1, tuning::max_filtered_fetched_entries);
  const std::int64_t last_fetching = a.offsets[a.rows] - (2 * tuning::prefetch_entries);
  // A short segment's own work hides nothing, so its row's offsets are fetched too.
  const bool are_short = usual_length <= tuning::max_one_phase_segment;
  const stored_rows b_arrays = factors.with(b);
  const bool is_whole = range.width() == b.cols;

  const auto walk = [=](auto with_term) {
    later_rows later{a, b.offsets, a.offsets[row] + tuning::filtered_prefetch_entries,
                     a.offsets[row + 1] <= last_fetching && !are_short ? usual_length : 0};
    std::int32_t lowest = INT32_MAX;
    std::int32_t highest = -1;
    for (std::int64_t entry = a.offsets[row], last = a.offsets[row + 1]; entry < last; ++entry) {
      Semiring::reads_values ? later.fetch_next(b.columns, factors.data()) : later.fetch_next(b.columns);
      if (are_short && b.nnz >= tuning::cached_entries && entry < last_fetching)
        b_arrays.fetch_ahead(a, entry);
      auto [at, end] = whole_row(b, a.column(entry));
      end += at;
      if (!is_whole) {
        end = at + count_below(b.columns + at, end - at, range.end);
        at += count_below(b.columns + at, end - at, range.first);
      }
      if (at == end) continue;
      lowest = std::min(lowest, b.columns[at]);
      highest = std::max(highest, b.columns[end - 1]);
      const value scale = scales[entry];
      do {
        const std::int32_t column = b.columns[at];
        if constexpr (HasValues) sums[column] = with_term(sums[column], scale, factors[at]);
        flags[column] = raised_flag;
      } while (++at < end);
    }
    return highest < 0 ? column_range{} : column_range{lowest, std::int64_t{highest} + 1};
  };
  if constexpr (std::is_same_v<Semiring, bound_semiring<value>>) {
    const auto [addition, multiplication] = operators_of(own.window_.semiring);
    const auto walk_with = [&](auto added, auto multiplied) {
      return walk([=](value sum, value scale, value factor) {
        return sparse::added(added, sum, sparse::multiplied(multiplied, scale, factor));
      });
    };
    // Shortest paths are most of what is asked.
    if (own.window_.semiring != semiring_kind::min_plus) return walk_with(addition, multiplication);
    return walk_with(std::integral_constant<addition_kind, addition_kind::min>{},
                     std::integral_constant<multiplication_kind, multiplication_kind::plus>{});
  } else {
    return walk([](value sum, value scale, value factor) {
      return Semiring::add(sum, Semiring::multiply(scale, factor));
    });
  }
}

}  // namespace rowmill::spgemm::cpu
