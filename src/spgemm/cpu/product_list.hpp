// The expansion step of the two expand-sort-compress accumulators: a list of products, and the order in which
// to add them.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "spgemm/cpu/prefetch.hpp"
#include "spgemm/cpu/tuning.hpp"
#include "spgemm/cpu/vector_levels.hpp"

namespace rowmill::spgemm::cpu {

/// Arrays of one thread. Each holds `capacity` elements and the overrun.
struct product_list {
  std::int64_t capacity = 0;
  std::int32_t* columns = nullptr;  ///< Of each product, in the order of A's entries.
  void* terms = nullptr;            ///< Likewise.
  /// By row, then column, then position: twice a product's position, plus one if it starts an entry of C.
  std::uint32_t* order = nullptr;
  std::uint64_t* keys = nullptr;  ///< Room to sort in, twice as long, and aligned for vectors.

  [[nodiscard]] std::uint64_t* spare_keys() const { return keys + capacity + overrun; }
};

/// Segments are copied in steps, and further than they reach: a fixed length needs no branch, and the next
/// segment overwrites what was too much.
inline constexpr std::int64_t list_step = 4;

/// Stands in for the terms where only columns are listed.
struct no_terms {
  ROWMILL_LEAF static void fetch_next(later_rows& later, const std::int32_t* columns) {
    later.fetch_next(columns);
  }

  template <int Count>
  void write(std::int64_t /*entry*/, std::int64_t /*from*/, std::int64_t /*to*/) const {}
};

/// Appends segments to a list. `terms.write<Count>(entry, from, to)` is to list the terms of `Count` of B's
/// entries.
template <class Terms>
class list_writer {
 public:
  ROWMILL_LEAF list_writer(const right_pattern& b, const product_list& list, Terms terms)
      : from_{b.columns},
        to_{list.columns},
        last_safe_{b.nnz - 2 * list_step},
        terms_{terms},
        two_steps_{b.nnz > tuning::one_step_entries * b.rows} {}

  ROWMILL_LEAF void append(std::int64_t entry, segment part, std::int64_t position) const {
    if (part.begin + part.length > last_safe_) [[unlikely]] {
      for (std::int64_t done = 0; done < part.length; ++done)
        copy<1>(entry, part.begin + done, position + done);
    } else if (two_steps_) {
      copy_in_steps<2 * list_step>(entry, part, position);
    } else {
      copy_in_steps<list_step>(entry, part, position);
    }
  }

  ROWMILL_LEAF void fetch_next(later_rows& later) const { terms_.fetch_next(later, from_); }

 private:
  template <int Count>
  ROWMILL_LEAF void copy(std::int64_t entry, std::int64_t from, std::int64_t to) const {
    typedef std::int32_t columns __attribute__((vector_size(4 * Count), aligned(4), may_alias));
    *reinterpret_cast<columns*>(to_ + to) = *reinterpret_cast<const columns*>(from_ + from);
    terms_.template write<Count>(entry, from, to);
  }

  template <int Count>
  ROWMILL_LEAF void copy_in_steps(std::int64_t entry, segment part, std::int64_t position) const {
    copy<Count>(entry, part.begin, position);
    if (part.length <= Count) [[likely]]
      return;
    for (std::int64_t done = Count; done < part.length; done += Count) {
      copy<Count>(entry, part.begin + done, position + done);
      asm("");  // Keeps the compiler from making this loop a call, or a longer one.
    }
  }

  const std::int32_t* from_;
  std::int32_t* to_;
  std::int64_t last_safe_;
  Terms terms_;
  bool two_steps_;
};

/// Lists segments from `position` on, and returns the position after them.
template <class Terms>
ROWMILL_LEAF std::int64_t list_segments(list_writer<Terms> writer, std::span<const segment> segments,
                                        later_rows later, std::int64_t position) {
  for (std::size_t entry = 0; entry < segments.size(); ++entry) {
    writer.fetch_next(later);
    const segment part = segments[entry];
    writer.append(static_cast<std::int64_t>(entry), part, position);
    position += part.length;
  }
  return position;
}

/// The position of each listed entry's products, and the end of all.
using entry_starts = std::array<std::uint32_t, tuning::batch_entries + 1>;

/// Rows of A whose entries are to be listed, as long as their products fit.
struct row_run {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::int64_t max_products = 0;
  bool fetches_ahead = false;
};

/// Lists whole rows of B, and returns for how many of A's entries. `b` is what is fetched ahead.
template <class Terms>
ROWMILL_LEAF std::int64_t list_rows(const list_writer<Terms> writer, const left_pattern& a,
                                    const stored_rows b, const row_run run, entry_starts& starts) {
  const std::int64_t first = a.offsets[run.first];
  const std::int64_t entries = std::min(a.offsets[run.first + run.count] - first, tuning::batch_entries);
  const bool fetches = run.fetches_ahead && can_look_ahead(a, first + entries);
  starts[0] = 0;
  return with_columns(a, first, [&](const auto* named) __attribute__((always_inline)) {
    std::int64_t position = 0;
    for (std::int64_t entry = 0; entry < entries; ++entry) {
      if (fetches) b.fetch_ahead(named + entry);
      const std::int64_t begin = b.offsets[named[entry]];
      const std::int64_t length = b.offsets[named[entry] + std::int64_t{1}] - begin;
      if (position + length > run.max_products) return entry;
      writer.append(entry, {begin, length}, position);
      position += length;
      starts[entry + 1] = static_cast<std::uint32_t>(position);
    }
    return entries;
  });
}

/// Writes the columns of the list's entries, and calls `add(slot, position)` for each product in order.
template <class Add>
ROWMILL_LEAF void follow_order(const product_list& list, std::int64_t products, std::int32_t* columns,
                               Add add) {
  const std::uint32_t* order = list.order;
  const std::int32_t* listed = list.columns;
  std::int64_t slot = -1;
#pragma GCC unroll 4
  for (std::int64_t rank = 0; rank < products; ++rank) {
    const std::uint32_t position = order[rank] / 2;
    slot += order[rank] % 2;
    add(slot, position);
    columns[slot] = listed[position];
  }
}

}  // namespace rowmill::spgemm::cpu
