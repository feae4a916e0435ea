// The CPU's half of join.hpp. Nothing is counted first: each thread merges its rows into room for the most
// that they could give, and the gaps are closed afterwards.
#pragma once

#include <rowmill/core/memory_checks.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "sparse/algebra_kernels.hpp"
#include "sparse/kernels/overflow_watch.hpp"
#include "sparse/operand.hpp"

namespace rowmill::sparse {

template <class Index, class Writer>
struct row_merger {
  /// Where one row has so many entries for each of the other's, it is searched and not walked.
  static constexpr std::int64_t search_ratio = 16;

  const Index* a;
  const Index* b;
  Index* columns;
  Writer writer;
  bool is_union;

  /// Returns the place after the last that it wrote.
  [[nodiscard]] std::int64_t merge(std::int64_t in_a, std::int64_t a_end, std::int64_t in_b,
                                   std::int64_t b_end, std::int64_t place) const {
    if (is_crowded(in_a, a_end, in_b, b_end)) return merge_by_words(in_a, a_end, in_b, b_end, place);
    if (a_end - in_a > 2 * (b_end - in_b)) return merge_uneven<true>(in_a, a_end, in_b, b_end, place);
    if (b_end - in_b > 2 * (a_end - in_a)) return merge_uneven<false>(in_b, b_end, in_a, a_end, place);
    while (in_a < a_end && in_b < b_end) {
      const Index left = a[in_a];
      const Index right = b[in_b];
      if (left == right) {
        columns[place] = left;
        writer.both(place++, in_a++, in_b++);
        continue;
      }
      // Which comes first is as good as random, so this takes no branch.
      const auto is_in_a = static_cast<std::int64_t>(left < right);
      if (is_union) {
        columns[place] = std::min(left, right);
        writer.one(place++, is_in_a != 0, in_b + ((in_a - in_b) & -is_in_a));
      }
      in_a += is_in_a;
      in_b += 1 - is_in_a;
    }
    if (!is_union) return place;
    const bool a_is_left = in_a < a_end;
    const Index* const rest = a_is_left ? a : b;
    for (std::int64_t entry = a_is_left ? in_a : in_b, end = a_is_left ? a_end : b_end; entry < end;
         ++entry) {
      columns[place] = rest[entry];
      writer.one(place++, a_is_left, entry);
    }
    return place;
  }

 private:
  static constexpr int word_shift = 6;

  /// Whether the rows have so many entries in each word of 64 columns that they are best merged as bits.
  [[nodiscard]] bool is_crowded(std::int64_t in_a, std::int64_t a_end, std::int64_t in_b,
                                std::int64_t b_end) const {
    constexpr std::int64_t min_entries = 128;
    constexpr std::int64_t min_word_entries = 12;
    const auto [fewer, more] = std::minmax({a_end - in_a, b_end - in_b});
    if (fewer < min_entries || more > search_ratio * fewer) return false;
    const std::int64_t span = std::max(a[a_end - 1], b[b_end - 1]) - std::min(a[in_a], b[in_b]);
    return fewer + more >= min_word_entries * (span >> word_shift);
  }

  /// A merge waits for each comparison before it can load the next entries. Here an entry's places follow
  /// from the bits below it.
  [[nodiscard, gnu::noinline]] std::int64_t merge_by_words(std::int64_t in_a, std::int64_t a_end,
                                                           std::int64_t in_b, std::int64_t b_end,
                                                           std::int64_t place) const {
    constexpr int width = 1 << word_shift;
    const row_merger own = *this;  // No store can change a copy.
    std::uint8_t a_rank[width];
    std::uint8_t b_rank[width];
    std::uint8_t rank[width];
    const auto mark = [](const Index* row, std::int64_t first, std::int64_t end, Index word,
                         std::uint8_t* ranks) {
      std::uint64_t bits = 0;
      std::int64_t at = first;
      for (; at < end && row[at] >> word_shift == word; ++at) {
        bits |= std::uint64_t{1} << (row[at] & (width - 1));
        ranks[row[at] & (width - 1)] = static_cast<std::uint8_t>(at - first);
      }
      return std::pair{bits, at};
    };
    const auto for_each_bit = [](std::uint64_t bits, auto visit) {
      for (; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
    };
    while (in_a < a_end && in_b < b_end) {
      const Index word = std::min(own.a[in_a], own.b[in_b]) >> word_shift;
      const auto [of_a, a_next] = mark(own.a, in_a, a_end, word, a_rank);
      const auto [of_b, b_next] = mark(own.b, in_b, b_end, word, b_rank);
      std::uint8_t count = 0;
      for_each_bit(own.is_union ? of_a | of_b : of_a & of_b, [&](int bit) {
        own.columns[place + count] = (word << word_shift) + bit;
        rank[bit] = count++;
      });
      for_each_bit(of_a & of_b, [&](int bit) {
        own.writer.both(place + rank[bit], in_a + a_rank[bit], in_b + b_rank[bit]);
      });
      if (own.is_union) {
        for_each_bit(of_a & ~of_b,
                     [&](int bit) { own.writer.one(place + rank[bit], true, in_a + a_rank[bit]); });
        for_each_bit(of_b & ~of_a,
                     [&](int bit) { own.writer.one(place + rank[bit], false, in_b + b_rank[bit]); });
      }
      place += count;
      in_a = a_next;
      in_b = b_next;
    }
    return merge(in_a, a_end, in_b, b_end, place);
  }

  /// The long row comes in runs, whose branches a processor predicts.
  template <bool LongIsA>
  [[nodiscard]] std::int64_t merge_uneven(std::int64_t in_long, std::int64_t long_end, std::int64_t in_short,
                                          std::int64_t short_end, std::int64_t place) const {
    const Index* const many = LongIsA ? a : b;
    const Index* const few = LongIsA ? b : a;
    const bool searches = long_end - in_long > search_ratio * (short_end - in_short + 2);
    const auto take_up_to = [&](std::int64_t stop) {
      if (!is_union) return;
      if (searches && writer.copies_lone_values()) {
        const auto* values = LongIsA ? writer.values.a : writer.values.b;
        std::copy(many + in_long, many + stop, columns + place);
        std::copy(values + in_long, values + stop, writer.values.result + place);
        place += stop - in_long;
        return;
      }
      for (std::int64_t entry = in_long; entry < stop; ++entry) {
        columns[place] = many[entry];
        writer.one(place++, LongIsA, entry);
      }
    };
    for (; in_short < short_end; ++in_short) {
      const Index column = few[in_short];
      if (searches) {
        const std::int64_t stop = gallop(many, in_long, long_end, column);
        take_up_to(stop);
        in_long = stop;
      }
      for (; in_long < long_end && many[in_long] < column; ++in_long) {
        if (!is_union) continue;
        columns[place] = many[in_long];
        writer.one(place++, LongIsA, in_long);
      }
      if (in_long < long_end && many[in_long] == column) {
        columns[place] = column;
        writer.both(place++, LongIsA ? in_long : in_short, LongIsA ? in_short : in_long);
        ++in_long;
      } else if (is_union) {
        columns[place] = column;
        writer.one(place++, !LongIsA, in_short);
      }
    }
    take_up_to(long_end);
    return place;
  }

  /// The first entry from `first` on that is not below `column`, at a cost that grows with its distance.
  static std::int64_t gallop(const Index* row, std::int64_t first, std::int64_t end, Index column) {
    std::int64_t leap = search_ratio;
    for (; first + leap < end && row[first + leap] < column; leap *= 2) first += leap;
    return std::lower_bound(row + first, row + std::min(first + leap, end), column) - row;
  }
};

/// Some rows, and where their entries lie until the gaps are closed.
struct merge_part {
  std::int64_t first_row = 0;
  std::int64_t start = 0;
  std::int64_t count = 0;
  std::int64_t final_start = 0;
};

/// Parts of equal work, and then one that stands for the end.
inline std::vector<merge_part> merge_parts(const cpu_executor& exec, const any_csr_view& a,
                                           const any_csr_view& b, bool is_union) {
  constexpr std::int64_t min_part_entries = 1 << 15;
  const row_bounds left = bounds_of(a);
  const row_bounds right = bounds_of(b);
  const auto room_before = [&](std::int64_t row) {
    return is_union ? left[row] + right[row] : (a.nnz <= b.nnz ? left : right)[row];
  };
  const std::int64_t work = room_before(a.rows) + a.rows;
  const std::int64_t count =
      work < 2 * min_part_entries ? 1 : std::min<std::int64_t>(thread_count(exec), work / min_part_entries);
  std::vector<merge_part> parts(count + 1);
  for (std::int64_t part = 1; part <= count; ++part) {
    const std::int64_t row = partition_point(0, a.rows, [&](std::int64_t at) {
      return room_before(at) + at < detail::part_begin(work, count, part);
    });
    parts[part] = {row, room_before(row)};
  }
  return parts;
}

/// Gives each part just the room that it needs.
inline void place_exactly(const cpu_executor& exec, const any_csr_view& a, const any_csr_view& b,
                          bool is_union, std::vector<merge_part>& parts) {
  const sorted_rows left{a};
  const sorted_rows right{b};
  parallel_for(range_policy{exec, std::ssize(parts) - 1}, [&](std::int64_t part) {
    std::int64_t shared = 0;
    for (std::int64_t row = parts[part].first_row; row < parts[part + 1].first_row; ++row) {
      std::int64_t in_a = left.bounds[row];
      std::int64_t in_b = right.bounds[row];
      while (in_a < left.bounds[row + 1] && in_b < right.bounds[row + 1]) {
        const std::int64_t gap = left.columns[in_a] - right.columns[in_b];
        shared += gap == 0 ? 1 : 0;
        in_a += gap <= 0 ? 1 : 0;
        in_b += gap >= 0 ? 1 : 0;
      }
    }
    parts[part].count = is_union ? parts[part + 1].start - parts[part].start - shared : shared;
  });
  for (std::size_t part = 1; part < parts.size(); ++part)
    parts[part].start = parts[part - 1].start + parts[part - 1].count;
}

/// Sets each part's final start. A result may keep spare room for a third as many entries again.
inline any_csr_arrays close_gaps(const cpu_executor& exec, any_csr_arrays loose,
                                 std::vector<merge_part>& parts, const char* what) {
  bool has_gaps = false;
  for (std::size_t part = 1; part < parts.size(); ++part) {
    parts[part].final_start = parts[part - 1].final_start + parts[part - 1].count;
    has_gaps = has_gaps || (parts[part - 1].final_start != parts[part - 1].start);
  }
  const std::int64_t room = std::exchange(loose.nnz, parts.back().final_start);
  if (!has_gaps && room - loose.nnz <= loose.nnz / 3) return loose;
  const std::size_t column_bytes = size_of(loose.column_type);
  const std::size_t value_bytes = size_of(loose.value_type);
  std::vector<buffer> tight =
      allocate_together(exec, what, {{loose.nnz, column_bytes}, {loose.nnz, value_bytes}});
  parallel_for(range_policy{exec, std::ssize(parts) - 1}, [&](std::int64_t number) {
    const merge_part& part = parts[number];
    const auto move = [&](const buffer& to, const buffer& from, std::size_t bytes) {
      std::copy_n(static_cast<const std::byte*>(from.data()) + (part.start * bytes), part.count * bytes,
                  static_cast<std::byte*>(to.data()) + (part.final_start * bytes));
    };
    move(tight[0], loose.columns, column_bytes);
    move(tight[1], loose.values, value_bytes);
    if (part.start == part.final_start) return;
    for (std::int64_t row = part.first_row; row < parts[number + 1].first_row; ++row)
      offsets_of(loose)[row + 1] -= part.start - part.final_start;
  });
  loose.columns = std::move(tight[0]);
  loose.values = std::move(tight[1]);
  return loose;
}

/// Whether two matrices are sure to have one pattern. Others differ early, as a rule.
inline bool have_same_arrays(const any_csr_view& a, const any_csr_view& b) {
  const auto same = [](const void* one, const void* other, std::size_t bytes) {
    return one == other || std::memcmp(one, other, bytes) == 0;
  };
  return a.nnz == b.nnz && a.nnz > 0 && a.offset_type == b.offset_type && a.column_type == b.column_type &&
         same(a.offsets, b.offsets, (a.rows + 1) * size_of(a.offset_type)) &&
         same(a.columns, b.columns, a.nnz * size_of(a.column_type));
}

template <class Writer>
any_csr_arrays join_alike(const cpu_executor& exec, const any_csr_view& a, Writer writer,
                          std::int64_t& first_overflow) {
  any_csr_arrays result = with_pattern_of(exec, a, a.value_type);
  const overflow_watch watch{exec, a.value_type};
  writer.values.result = static_cast<decltype(writer.values.result)>(result.values.data());
  writer.values.overflow = watch.report();
  parallel_for(range_policy{exec, a.nnz}, [writer](std::int64_t entry) { writer.both(entry, entry, entry); });
  first_overflow = watch.first();
  return result;
}

/// The matrix's columns in that type, which holds them.
inline const void* columns_as(const cpu_executor& exec, const any_csr_view& matrix, type_id type,
                              buffer& storage) {
  if (matrix.column_type == type) return matrix.columns;
  storage = {exec, matrix.nnz, size_of(type)};
  structure_kernels<cpu_executor>::convert_indices(exec, columns_of(matrix), matrix.nnz, storage.data(),
                                                   type);
  return storage.data();
}

template <class Writer>
any_csr_arrays join_rows(const cpu_executor& exec, const any_csr_view& a, const any_csr_view& b,
                         const join_request& request, Writer writer, std::int64_t& first_overflow) {
  // Room that may go unused is worth taking up to so many entries.
  constexpr std::int64_t max_uncounted_entries = 1 << 27;
  if (have_same_arrays(a, b)) return join_alike(exec, a, writer, first_overflow);
  const bool is_union = request.is_union;
  const type_id type = request.column_type;
  std::vector<merge_part> parts = merge_parts(exec, a, b, is_union);
  if (request.is_frugal || parts.back().start > max_uncounted_entries)
    place_exactly(exec, a, b, is_union, parts);
  any_csr_arrays result =
      allocate_csr(exec, request.what, a.rows, a.cols, parts.back().start, type, a.value_type);
  const overflow_watch watch{exec, a.value_type};
  writer.values.result = static_cast<decltype(writer.values.result)>(result.values.data());
  writer.values.overflow = watch.report();
  buffer a_columns;
  buffer b_columns;
  std::int64_t* const offsets = offsets_of(result);
  offsets[0] = 0;
  dispatch_index(type, [&]<class Index>(std::type_identity<Index>) {
    const row_merger<Index, Writer> shared{static_cast<const Index*>(columns_as(exec, a, type, a_columns)),
                                           static_cast<const Index*>(columns_as(exec, b, type, b_columns)),
                                           static_cast<Index*>(result.columns.data()), writer, is_union};
    parallel_for(range_policy{exec, std::ssize(parts) - 1}, [&](std::int64_t part) {
      const row_merger<Index, Writer> merger = shared;
      const row_bounds left = bounds_of(a);
      const row_bounds right = bounds_of(b);
      std::int64_t place = parts[part].start;
      for (std::int64_t row = parts[part].first_row, end = parts[part + 1].first_row; row < end; ++row)
        offsets[row + 1] = place = merger.merge(left[row], left[row + 1], right[row], right[row + 1], place);
      parts[part].count = place - parts[part].start;
    });
  });
  result = close_gaps(exec, std::move(result), parts, request.what);
  first_overflow = watch.first();
  for (const merge_part& part : parts) {
    if (first_overflow >= part.start + part.count) continue;
    first_overflow -= part.start - part.final_start;
    break;
  }
  return result;
}

}  // namespace rowmill::sparse
