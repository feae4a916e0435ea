// Takes a back end over the windows of a product, and hands each to a sink. One sweep counts and another
// fills, so that a sink can allocate exactly between the two.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "spgemm/backend.hpp"
#include "spgemm/progress.hpp"
#include "spgemm/windows.hpp"

namespace rowmill::spgemm {

/// Where windows go. In either sweep they come one at a time, in the order of `lay_out_windows`.
class sink {
 public:
  sink() = default;
  sink(const sink&) = delete;
  sink& operator=(const sink&) = delete;
  virtual ~sink() = default;

  /// Room for the window's `rows + 1` offsets, which are about to be counted from 0.
  virtual std::int64_t* offsets_for(const window& part) = 0;

  /// They have been counted: in the first sweep, or `again` in the second.
  virtual void counted(const window& part, bool again) = 0;

  /// Whether a window's offsets outlast the counting of others, so that it need not be counted again.
  [[nodiscard]] virtual bool keeps_offsets() const { return false; }
};

/// A sink that takes entries too.
class entry_sink : public sink {
 public:
  virtual window_storage storage_for(const window& part) = 0;
  virtual void filled(const window& /*part*/) {}
};

class driver {
 public:
  /// Borrows its arguments.
  driver(const any_executor& exec, const operands& prepared, const cut& chosen, progress_reporter& progress);

  /// Counts every window, and reports progress up to `share`. A window with too many entries is halved.
  window_size count(sink& out, double share);

  /// Fills every window. The back end may now hold `more_scratch_bytes` more.
  void fill(entry_sink& out, std::size_t more_scratch_bytes);

 private:
  struct counted_window {
    window part;
    std::unique_ptr<window_product> product;  ///< Null unless it was kept.
  };

  void keep_windows_if_room(const sink& out);
  counted_window count_window(window part, sink& out);
  const any_csr_view& panel_for(const window& part);
  [[nodiscard]] std::int64_t a_entries_in(const window& part) const;

  const any_executor& exec_;
  const operands& prepared_;
  const cut& cut_;
  progress_reporter& progress_;
  double done_ = 0;

  any_executor back_end_exec_;
  std::size_t scratch_bytes_;                 ///< For the window in hand.
  std::function<bool()> kept_windows_fit_{};  ///< Empty if none are kept.

  column_range panel_columns_{};
  any_csr_arrays panel_arrays_{};
  any_csr_view panel_{};

  std::vector<window> windows_;
  std::vector<counted_window> counted_;
};

}  // namespace rowmill::spgemm
