#include "spgemm/driver.hpp"

#include <utility>

#include "sparse/operand.hpp"

namespace rowmill::spgemm {
namespace {

/// Puts the second half of a window, then the first, on a stack.
void push_halves(const window& whole, std::vector<window>& stack) {
  window half = whole;
  half.share /= 2;
  half.rows = whole.rows / 2;
  half.first_row = whole.first_row + whole.rows - half.rows;
  stack.push_back(half);
  half.first_row = whole.first_row;
  half.rows = whole.rows - half.rows;
  stack.push_back(half);
}

}  // namespace

driver::driver(const any_executor& exec, const operands& prepared, const cut& chosen,
               progress_reporter& progress)
    : exec_{exec},
      prepared_{prepared},
      cut_{chosen},
      progress_{progress},
      back_end_exec_{exec},
      scratch_bytes_{chosen.scratch_bytes},
      windows_{lay_out_windows(exec, prepared, chosen, progress.watched())} {}

window_size driver::count(sink& out, double share) {
  keep_windows_if_room(out);
  std::vector<window> pending(windows_.rbegin(), windows_.rend());
  window_size total;
  while (!pending.empty()) {
    counted_window current = count_window(pending.back(), out);
    pending.pop_back();
    current.part.entries_before = total.nnz;
    const window part = current.part;
    if (part.size.nnz > cut_.bounds.c_entries && part.rows > 1) {
      push_halves(part, pending);
      continue;
    }
    out.counted(part, false);
    total.products += part.size.products;
    total.nnz += part.size.nnz;
    if (!kept_windows_fit_ || !kept_windows_fit_()) current.product.reset();
    counted_.push_back(std::move(current));
    done_ += share * part.share;
    if (!pending.empty() || share < 1) progress_.report(done_);
  }
  return total;
}

void driver::fill(entry_sink& out, std::size_t more_scratch_bytes) {
  const double share = 1 - done_;
  for (counted_window& current : counted_) {
    if (!current.product) {
      current = count_window(current.part, out);
      out.counted(current.part, true);
    }
    if (current.part.size.nnz > 0) {
      current.product->fill({prepared_.a.values, panel_for(current.part).values},
                            out.storage_for(current.part), scratch_bytes_ + more_scratch_bytes);
      out.filled(current.part);
    }
    current.product.reset();
    done_ += share * current.part.share;
    if (&current != &counted_.back()) progress_.report(done_);
  }
}

/// Counting is a good part of the work, so windows wait for their fill if they can. Several share half of the
/// scratch, and the window in hand has the other half.
void driver::keep_windows_if_room(const sink& out) {
  if (!out.keeps_offsets() || cut_.in_panels) return;
  if (windows_.size() == 1) {
    kept_windows_fit_ = [] { return true; };
  } else if (scratch_bytes_ / 2 >= cut_.least_scratch_bytes) {
    scratch_bytes_ /= 2;
    dispatch_executor(exec_, [&]<class Executor>(Executor tracked) {
      auto tracker =
          std::make_shared<tracking_resource<typename Executor::memory_space>>(resource_of(tracked));
      tracked.memory = tracker;
      back_end_exec_ = tracked;
      kept_windows_fit_ = [tracker, room = scratch_bytes_] { return tracker->bytes_in_use() <= room; };
    });
  }
}

driver::counted_window driver::count_window(window part, sink& out) {
  std::int64_t* offsets = out.offsets_for(part);
  window_patterns patterns = patterns_of(prepared_.a, part.first_row, part.rows, a_entries_in(part),
                                         panel_for(part), prepared_.semiring);
  if (prepared_.half != triangle_kind::both) {
    patterns.half = half_of(prepared_.half, prepared_.diagonal + part.first_row - part.columns.first,
                            prepared_.drop_diagonal);
  }
  auto product = dispatch_executor(back_end_exec_,
                                   [&](const auto& held) { return analyse(held, patterns, scratch_bytes_); });
  part.size = product->count(offsets);
  return {part, std::move(product)};
}

const any_csr_view& driver::panel_for(const window& part) {
  const any_csr_view& b = prepared_.b;
  if (!cut_.in_panels) return b;
  if (part.columns.end == panel_columns_.end) return panel_;

  panel_arrays_ = {};
  panel_arrays_ = sparse::allocate_csr(exec_, "a panel of B", b.rows, part.columns.end - part.columns.first,
                                       part.b_entries, type_id::int32, b.value_type);
  with_kernels(exec_, [&](auto run) { run.slice(b, part.columns, panel_arrays_); });
  panel_columns_ = part.columns;
  return panel_ = panel_arrays_.view(structure::sorted);
}

std::int64_t driver::a_entries_in(const window& part) const {
  const any_csr_view& a = prepared_.a;
  if (part.rows == a.rows) return a.nnz;
  const sparse::index_reader offsets{a.offsets, a.offset_type};
  return sparse::fetch(exec_, offsets, part.first_row + part.rows) -
         sparse::fetch(exec_, offsets, part.first_row);
}

}  // namespace rowmill::spgemm
