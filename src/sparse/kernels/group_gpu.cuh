// Grouping on the GPU. CUB's radix sort orders the entries' positions by key, and the entries are gathered.
// Where the scratch is too small for that, atomic counts give the offsets, the entries are sorted in batches,
// and each run of equal keys is appended to its row.
#pragma once

#include <rowmill/parallel/atomic.hpp>
#include <rowmill/parallel/range.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cub/device/device_radix_sort.cuh>

#include "core/dispatch.hpp"
#include "core/gpu_runtime.hpp"
#include "sparse/kernels/entries.hpp"
#include "sparse/ordering.hpp"
#include "sparse/structure_kernels.hpp"

namespace rowmill::sparse {

using word_buffers = cub::DoubleBuffer<std::uint32_t>;

inline void sort_pairs(const cuda_executor& exec, word_buffers& keys, word_buffers& positions,
                       std::uint32_t count, int bits) {
  std::size_t bytes = 0;
  const auto run = [&](void* scratch) {
    gpu::check(cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, positions, count, 0, bits, exec.stream),
               "sort entries");
  };
  run(nullptr);
  run(buffer{exec, static_cast<std::int64_t>(bytes), 1}.data());
}

inline int key_bits_of(const any_csr_arrays& result) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(result.rows - 1)));
}

/// A thread moves several entries, so that their loads are in flight together.
template <class Value>
struct entry_gatherer {
  static constexpr int parts = 4;
  static constexpr int tile = parts * 32;

  std::int64_t count;
  const std::uint32_t* positions;
  index_reader columns;
  const Value* values;
  entry_writer to;

  ROWMILL_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t first = (thread / 32 * tile) + (thread % 32);
    std::int64_t held_columns[parts];
    Value held_values[parts];
    for (int part = 0; part < parts; ++part) {
      const std::uint32_t position = positions[std::min(first + (32 * part), count - 1)];
      held_columns[part] = columns[position];
      held_values[part] = values[position];
    }
    for (int part = 0; part < parts && first + (32 * part) < count; ++part) {
      to.set_column(first + (32 * part), held_columns[part]);
      static_cast<Value*>(to.values)[first + (32 * part)] = held_values[part];
    }
  }
};

/// All entries in one sort, whose second buffers are the result's arrays.
inline void group_at_once(const cuda_executor& exec, const keyed_entries& entries,
                          const any_csr_arrays& result) {
  const std::int64_t count = entries.count;
  const buffer words{exec, 2 * count, sizeof(std::uint32_t)};
  auto* const own_keys = static_cast<std::uint32_t*>(words.data());
  std::uint32_t* const own_positions = own_keys + count;
  word_buffers keys{own_keys, static_cast<std::uint32_t*>(result.columns.data())};
  word_buffers positions{own_positions, static_cast<std::uint32_t*>(result.values.data())};
  // The sort changes buffers for each byte of the keys, and had best end in the scratch.
  const int bits = std::max(key_bits_of(result), 1);
  keys.selector = positions.selector = (bits + 7) / 8 % 2;
  const index_reader all = entries.keys;
  std::uint32_t* const key = keys.Current();
  std::uint32_t* const position = positions.Current();
  parallel_for(
      range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t at) {
        key[at] = static_cast<std::uint32_t>(all[at]);
        position[at] = static_cast<std::uint32_t>(at);
      });
  sort_pairs(exec, keys, positions, static_cast<std::uint32_t>(count), bits);
  if (positions.Current() != own_positions)
    gpu::copy(exec, own_positions, positions.Current(), count * sizeof(std::uint32_t));
  structure_kernels<cuda_executor>::compress_rows(exec, {keys.Current(), type_id::int32}, count, result.rows,
                                                  offsets_of(result));

  index_reader columns = entries.columns;
  if (columns.data == nullptr) {
    for_each_entry(
        exec, entries.source_rows, 0, count, ROWMILL_LAMBDA(std::int64_t row, std::int64_t entry) {
          own_keys[entry] = static_cast<std::uint32_t>(row);
        });
    columns = {own_keys, type_id::int32};
  }
  dispatch_value(result.value_type, [&]<class Value>(std::type_identity<Value>) {
    using gatherer = entry_gatherer<Value>;
    parallel_for(range_policy{exec, detail::divide_up(count, gatherer::tile) * 32},
                 gatherer{count, own_positions, columns, static_cast<const Value*>(entries.values),
                          entries_of(result)});
  });
}

inline bool can_group_at_once(const keyed_entries& entries, std::size_t scratch_limit,
                              const any_csr_arrays& result) {
  return entries.count > 0 && result.value_type != type_id::none &&
         std::max({entries.count, result.rows, entries.source_rows.rows}) <= INT32_MAX &&
         2 * sizeof(std::uint32_t) * entries.count <= scratch_limit;
}

/// Sorts positions within a batch by the entries' keys, 32 bits at a time.
class batch_sorter {
 public:
  static constexpr std::int64_t max_entries = std::int64_t{1} << 28;
  /// Two keys and two positions, and CUB's own scratch with room to spare.
  static constexpr std::size_t bytes_per_entry = 17;

  batch_sorter(const cuda_executor& exec, std::int64_t capacity)
      : exec_{exec}, capacity_{capacity}, words_{exec, uninitialized, 4 * capacity} {}

  void sort(index_reader all_keys, std::int64_t first, std::int64_t count, int key_bits) {
    std::uint32_t* const words = words_.data();
    keys_ = {words, words + (2 * capacity_)};
    positions_ = {words + capacity_, words + (3 * capacity_)};
    for (int shift = 0; shift == 0 || shift < key_bits; shift += 32) {
      std::uint32_t* const keys = keys_.Current();
      std::uint32_t* const positions = positions_.Current();
      parallel_for(
          range_policy{exec_, count}, ROWMILL_LAMBDA(std::int64_t at) {
            if (shift == 0) positions[at] = static_cast<std::uint32_t>(at);
            keys[at] =
                static_cast<std::uint32_t>(all_keys[first + (shift == 0 ? at : positions[at])] >> shift);
          });
      if (key_bits > 0)
        sort_pairs(exec_, keys_, positions_, static_cast<std::uint32_t>(count),
                   std::min(key_bits - shift, 32));
    }
  }

  /// The last 32 bits that were sorted by.
  [[nodiscard]] const std::uint32_t* keys() { return keys_.Current(); }
  [[nodiscard]] const std::uint32_t* positions() { return positions_.Current(); }
  /// The half of the storage that the result is not in: CUB swaps keys and positions together.
  [[nodiscard]] std::int64_t* spare() { return reinterpret_cast<std::int64_t*>(keys_.Alternate()); }

 private:
  cuda_executor exec_;
  std::int64_t capacity_;
  array<std::uint32_t, 1, device_memory> words_;
  word_buffers keys_;
  word_buffers positions_;
};

/// Leaves in `offsets[key + 1]` the place of each row's first entry.
inline void place_rows(const cuda_executor& exec, const keyed_entries& entries,
                       const any_csr_arrays& result) {
  zero_bytes(exec, result.offsets.data(), result.offsets.bytes());
  std::int64_t* const cursors = offsets_of(result) + 1;
  const index_reader keys = entries.keys;
  parallel_for(
      range_policy{exec, entries.count},
      ROWMILL_LAMBDA(std::int64_t entry) { atomic_add(cursors + keys[entry], 1); });
  parallel_scan(range_policy{exec, result.rows}, detail::scan_in_place<std::int64_t>{cursors});
}

/// Appends the entries in [first, first + count) to their rows, and moves the rows' cursors past them.
inline void append_batch(const cuda_executor& exec, const keyed_entries& entries, std::int64_t first,
                         std::int64_t count, batch_sorter& sorter, const any_csr_arrays& result) {
  const int key_bits = key_bits_of(result);
  sorter.sort(entries.keys, first, count, key_bits);
  const std::uint32_t* const sorted_keys = sorter.keys();
  const std::uint32_t* const positions = sorter.positions();
  const auto key_at = ROWMILL_LAMBDA(std::int64_t rank)->std::int64_t {
    return key_bits <= 32 ? sorted_keys[rank] : entries.keys[first + positions[rank]];
  };
  std::int64_t* const source_rows = sorter.spare();
  if (entries.columns.data == nullptr) {
    for_each_entry(
        exec, entries.source_rows, first, first + count,
        ROWMILL_LAMBDA(std::int64_t row, std::int64_t entry) { source_rows[entry - first] = row; });
  }

  // While a batch is placed, a cursor is its row's next free place less the rank at which its run begins.
  std::int64_t* const cursors = offsets_of(result) + 1;
  const entry_writer to = entries_of(result);
  const range_policy ranks{exec, count};
  parallel_for(
      ranks, ROWMILL_LAMBDA(std::int64_t rank) {
        if (rank > 0 && key_at(rank) != key_at(rank - 1)) cursors[key_at(rank)] -= rank;
      });
  parallel_for(
      ranks, ROWMILL_LAMBDA(std::int64_t rank) {
        const std::int64_t place = cursors[key_at(rank)] + rank;
        const std::int64_t position = positions[rank];
        const std::int64_t column =
            entries.columns.data == nullptr ? source_rows[position] : entries.columns[first + position];
        to.copy_value(place, entries.values, first + position);
        to.set_column(place, column);
      });
  parallel_for(
      ranks, ROWMILL_LAMBDA(std::int64_t rank) {
        if (rank + 1 == count || key_at(rank) != key_at(rank + 1)) cursors[key_at(rank)] += rank + 1;
      });
}

inline void group_in_batches(const cuda_executor& exec, const keyed_entries& entries,
                             std::size_t scratch_limit, const any_csr_arrays& result) {
  place_rows(exec, entries, result);
  if (entries.count == 0) return;
  const auto affordable = static_cast<std::int64_t>(scratch_limit / batch_sorter::bytes_per_entry);
  const std::int64_t batches =
      detail::divide_up(entries.count, std::min(affordable, batch_sorter::max_entries));
  const std::int64_t capacity = detail::divide_up(entries.count, batches);
  batch_sorter sorter{exec, capacity};
  for (std::int64_t first = 0; first < entries.count; first += capacity) {
    append_batch(exec, entries, first, std::min(capacity, entries.count - first), sorter, result);
  }
}

}  // namespace rowmill::sparse
