#include "spgemm/cpu/masked_rows.hpp"

#include <algorithm>

#include "spgemm/cpu/segments.hpp"
#include "spgemm/cpu/tuning.hpp"

namespace rowmill::spgemm::cpu {
namespace {

/// Lists a row's matches in A's order, and hands them on in batches.
class row_matcher {
 public:
  row_matcher(const masked_pass& pass, const mask_workspace& space, const masked_row& row)
      : pass_{pass},
        space_{space},
        row_{row},
        span_{row.columns.front(), row.columns.back() + std::int64_t{1}} {}

  void run() {
    const auto& [a, b] = std::pair{pass_.window.a, pass_.window.b};
    if (row_.sums != nullptr) pass_.leaves.clear(row_.sums, slots());
    if (row_.reached != nullptr) std::fill_n(row_.reached, slots(), 0);
    for (std::int64_t slot = 0; slot < slots(); ++slot)
      space_.table[row_.columns[slot] & space_.low_bits] = static_cast<std::uint32_t>(slot + 1);
    for (std::int64_t entry = a.offsets[row_.row]; entry < a.offsets[row_.row + 1]; ++entry) {
      segment part = whole_row(b, a.column(entry));
      if (part.length >= tuning::least_trimmed_segment) part = part_of_row(b, a.column(entry), span_);
      if (part.length > slots() * tuning::lookups_per_search) {
        search_segment(entry, part);
      } else {
        look_up_segment(entry, part);
      }
    }
    hand_on();
    for (const std::int32_t column : row_.columns) space_.table[column & space_.low_bits] = 0;
  }

 private:
  [[nodiscard]] std::int64_t slots() const { return std::ssize(row_.columns); }

  /// Calls `list(index, next)` for each index below `count`. It writes `next`, and says whether to keep it.
  template <class List>
  void list_each(std::int64_t count, List list) {
    for (std::int64_t index = 0; index < count;) {
      if (listed_ > tuning::batch_matches / 2) hand_on();
      const std::int64_t end = std::min(count, index + tuning::batch_matches - listed_);
      match* next = space_.matches + listed_;
      for (; index < end; ++index) next += list(index, *next) ? 1 : 0;
      listed_ = next - space_.matches;
    }
  }

  void search_segment(std::int64_t entry, segment part) {
    const std::int32_t* columns = pass_.window.b.columns + part.begin;
    const std::int32_t* wanted = row_.columns.data();
    list_each(slots(), [=](std::int64_t slot, match& next) {
      const std::int64_t at = count_below(columns, part.length - 1, wanted[slot]);
      next = {entry, part.begin + at, slot};
      return columns[at] == wanted[slot];
    });
  }

  void look_up_segment(std::int64_t entry, segment part) {
    const std::int32_t* columns = pass_.window.b.columns + part.begin;
    list_each(part.length, [=, table = space_.table, bits = space_.low_bits](std::int64_t at, match& next) {
      const std::int64_t found = table[columns[at] & bits];
      next = {entry, part.begin + at, found - 1};
      return found != 0;
    });
  }

  /// Where columns share a place in the table, a match may have the wrong slot or none.
  void confirm() {
    const std::int32_t* wanted = row_.columns.data();
    match* kept = space_.matches;
    for (match found : std::span{space_.matches, space_.matches + listed_}) {
      const std::int32_t column = pass_.window.b.columns[found.b_entry];
      if (wanted[found.slot] != column) found.slot = count_below(wanted, slots() - 1, column);
      *kept = found;
      kept += wanted[found.slot] == column ? 1 : 0;
    }
    listed_ = kept - space_.matches;
  }

  void hand_on() {
    if (pass_.window.b.cols - 1 > space_.low_bits) confirm();
    const std::span<const match> matches{space_.matches, space_.matches + listed_};
    if (row_.sums != nullptr) pass_.leaves.add(matches, pass_.values, row_.sums);
    if (std::uint8_t* reached = row_.reached) {
      for (const match& found : matches) reached[found.slot] = 1;
    }
    listed_ = 0;
  }

  const masked_pass& pass_;
  mask_workspace space_;
  masked_row row_;
  column_range span_;
  std::int64_t listed_ = 0;
};

}  // namespace

void sum_masked_row(const masked_pass& pass, const mask_workspace& space, const masked_row& row) {
  row_matcher{pass, space, row}.run();
}

}  // namespace rowmill::spgemm::cpu
