// Expand-sort-compress, for *scattered* rows: those with a wide span and a compression ratio near 1. Their
// products are listed and sorted by column, so the work does not depend on how many columns lie between them.
#include <numeric>

#include "spgemm/cpu/accumulators.hpp"
#include "spgemm/cpu/sorting_networks.hpp"

namespace rowmill::spgemm::cpu {
namespace {

int bits_for(std::int64_t count) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
}

/// Sorts by the bits of the upper half, keeping the order of equals. Returns the array that holds the result.
std::uint64_t* radix_sort(std::uint64_t* keys, std::uint64_t* spare, std::int64_t count, int bits) {
  constexpr int max_digit_bits = 11;
  const int widest = std::min(max_digit_bits, bits_for(count));
  const int passes = (bits + widest - 1) / widest;
  const int digit_bits = passes == 0 ? 0 : (bits + passes - 1) / passes;
  const std::size_t digits = std::size_t{1} << digit_bits;
  std::array<std::uint32_t, 1 << max_digit_bits> starts;
  for (int shift = 32; shift < 32 + bits; shift += digit_bits) {
    std::fill_n(starts.begin(), digits, 0);
    for (std::int64_t index = 0; index < count; ++index) ++starts[keys[index] >> shift & (digits - 1)];
    std::exclusive_scan(starts.begin(), starts.begin() + digits, starts.begin(), std::uint32_t{0});
    for (std::int64_t index = 0; index < count; ++index) {
      spare[starts[keys[index] >> shift & (digits - 1)]++] = keys[index];
    }
    std::swap(keys, spare);
  }
  return keys;
}

/// The same where keys are spread evenly: one pass by their leading bits leaves so few out of order that an
/// insertion sort finishes. Returns null if they are not.
std::uint64_t* bucket_sort(const std::uint64_t* keys, std::uint64_t* sorted, std::uint32_t* starts,
                           std::int64_t count, std::int64_t width) {
  const auto scale = (static_cast<std::uint64_t>(count) << 32U) / static_cast<std::uint64_t>(width + 1);
  const auto start_of = [&](std::uint64_t key) -> std::uint32_t& {
    return starts[(key >> 32U) * scale >> 32U];
  };
  std::fill_n(starts, count, 0);
  std::int64_t pairs = 0;
  for (const std::uint64_t key : std::span{keys, keys + count}) pairs += start_of(key)++;
  if (pairs > tuning::max_bucket_pairs * count) return nullptr;
  std::exclusive_scan(starts, starts + count, starts, std::uint32_t{0});
  for (const std::uint64_t key : std::span{keys, keys + count}) sorted[start_of(key)++] = key;
  // The last two keys are held and ordered without a branch. Few must move further.
  std::uint64_t lower = std::min(sorted[0], sorted[1]);
  std::uint64_t upper = std::max(sorted[0], sorted[1]);
  for (std::int64_t at = 2; at < count; ++at) {
    const std::uint64_t key = sorted[at];
    const std::uint64_t least = std::min(key, lower);
    lower = std::min(std::max(key, lower), upper);
    upper = std::max(key, upper);
    std::int64_t hole = at - 2;
    for (; hole > 0 && sorted[hole - 1] > least; --hole) sorted[hole] = sorted[hole - 1];
    sorted[hole] = least;
  }
  sorted[count - 2] = lower;
  sorted[count - 1] = upper;
  return sorted;
}

/// How many of the listed columns differ, by a hash set in the room of the keys.
std::int64_t count_distinct(const product_list& list, std::int64_t products) {
  constexpr std::uint32_t golden_ratio = 2654435769U;
  const auto size =
      static_cast<std::uint64_t>(std::min(tuning::hash_slots_per_product * products, 4 * list.capacity));
  auto* slots = reinterpret_cast<std::int32_t*>(list.keys);
  std::fill_n(slots, size, -1);
  std::int64_t distinct = 0;
  for (const std::int32_t column : std::span{list.columns, list.columns + products}) {
    // Two rounds of mixing, or columns that are evenly spaced could crowd together.
    const std::uint32_t mixed = static_cast<std::uint32_t>(column) * golden_ratio;
    std::uint64_t slot = (mixed ^ (mixed >> 16U)) * golden_ratio * size >> 32U;
    while (std::min(static_cast<std::uint32_t>(slots[slot] ^ column),
                    ~static_cast<std::uint32_t>(slots[slot])) != 0)
      slot = slot + 1 < size ? slot + 1 : 0;
    distinct += slots[slot] < 0 ? 1 : 0;
    slots[slot] = column;
  }
  return distinct;
}

/// For any number of products in any span: keys of 64 bits.
[[gnu::noinline]] std::int64_t sort_by_long_keys(const product_list& list, std::int64_t products,
                                                 column_range span) {
  std::uint64_t* keys = list.keys;
  for (std::int64_t position = 0; position < products; ++position) {
    keys[position] = static_cast<std::uint64_t>((list.columns[position] - span.first) << 32 | position);
  }
  if (products < tuning::min_radix_products) {
    std::sort(keys, keys + products);
  } else {
    std::uint64_t* sorted = products <= tuning::ample_sort_products
                                ? bucket_sort(keys, list.spare_keys(), list.order, products, span.width())
                                : nullptr;
    keys = sorted != nullptr ? sorted : radix_sort(keys, list.spare_keys(), products, bits_for(span.width()));
  }
  std::int64_t entries = 0;
  std::uint64_t previous = UINT64_MAX;
  for (std::int64_t rank = 0; rank < products; ++rank) {
    const std::uint32_t is_new = keys[rank] >> 32 != previous ? 1 : 0;
    list.order[rank] = static_cast<std::uint32_t>(keys[rank]) * 2 + is_new;
    entries += is_new;
    previous = keys[rank] >> 32;
  }
  return entries;
}

/// Keys of 32 bits hold the product's position, and above it as many of the column's leading bits as fit.
template <class Level>
ROWMILL_LEAF void make_keys(const std::int32_t* columns, int products, column_range span, int length,
                            typename Level::keys* keys) {
  using vector = typename Level::keys;
  const int position_bits = bits_for(products);
  const int dropped_bits = std::max(0, bits_for(span.width()) + position_bits - 32);
  vector position{};
  for (int lane = 0; lane < Level::lanes; ++lane) position[lane] = lane;
  int index = 0;
  for (; index * Level::lanes < products; ++index, position += Level::lanes) {
    vector column;
    std::memcpy(&column, columns + std::ptrdiff_t{index} * Level::lanes, sizeof column);
    keys[index] = (column - static_cast<std::uint32_t>(span.first)) >> dropped_bits << position_bits |
                  position | vector(position >= static_cast<std::uint32_t>(products));
  }
  for (; index < length; ++index) keys[index] = vector{} + padding_key;
}

template <class Level>
ROWMILL_LEAF std::int64_t sort_by_short_keys(const product_list& list, std::int64_t products,
                                             column_range span) {
  const auto count = static_cast<int>(products);
  const int used = (count + Level::lanes - 1) / Level::lanes;
  const int length = std::max(networks::step, 1 << bits_for(used));
  auto* keys = reinterpret_cast<typename Level::keys*>(list.keys);
  make_keys<Level>(list.columns, count, span, length, keys);
  sort_lanes<Level>(keys, used);
  merge_lanes<Level>(keys, length);

  const std::uint32_t position_mask = (1U << bits_for(products)) - 1;
  const std::int32_t* columns = list.columns;
  std::uint32_t* order = list.order;
  std::int64_t entries = 0;
  std::int32_t previous = -1;
  std::int32_t falls = 0;  // Negative if the dropped bits mattered.
  for (int lane = 0; lane * length < count; ++lane) {
    const int in_lane = std::min(length, count - lane * length);
    for (int index = 0; index < in_lane; ++index) {
      const std::uint32_t position = keys[index][lane] & position_mask;
      const std::int32_t rise = columns[position] - previous;
      const std::uint32_t is_new = rise != 0 ? 1 : 0;
      *order++ = position * 2 + is_new;
      entries += is_new;
      falls |= rise;
      previous += rise;
    }
  }
  return falls < 0 ? sort_by_long_keys(list, products, span) : entries;
}

}  // namespace

std::int64_t sort_products(vector_level level, const product_list& list, std::int64_t products,
                           column_range span) {
  if (products > tuning::max_network_products) return sort_by_long_keys(list, products, span);
  return dispatch_level(level, [&]<class Level>(Level) {
    return compiled<Level, sort_by_short_keys<Level>>(list, products, span);
  });
}

std::int64_t scattered_row(const task& work, const piece& part) {
  const product_list& list = work.space.list;
  std::int64_t products = 0;
  for_each_batch(work, part, [&](const scaled_segments& batch) {
    products = work.sums.list_segments(batch, list, products);
  });
  if (work.kind == phase::count && products > tuning::min_hashed_products &&
      products <= tuning::ample_sort_products)
    return count_distinct(list, products);
  const std::int64_t entries = sort_products(work.level, list, products, part.span);
  if (work.kind != phase::count) work.add_in_order(products, {work.slot, entries});
  return entries;
}

}  // namespace rowmill::spgemm::cpu
