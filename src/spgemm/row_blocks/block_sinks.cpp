#include "spgemm/row_blocks/block_sinks.hpp"

#include <utility>
#include <vector>

#include "spgemm/row_blocks/block_driver.hpp"

namespace rowmill::spgemm {
namespace {

/// Of the work on rows that are made twice, as progress is reported.
constexpr double sweep_share = 0.5;

/// Writes the result's offsets, and keeps the entries of the first blocks. Those take no more than the
/// result, which does not exist yet, so they become workspace only while they are copied into it.
class keeping_sink final : public block_sink {
 public:
  keeping_sink(const request& asked, const block_driver& blocks, const any_csr_arrays& c)
      : asked_{asked}, blocks_{blocks}, c_{c} {}

  [[nodiscard]] interest reads() const override {
    return keeping_ || asked_.looks_at_values() ? interest::values : interest::offsets;
  }

  double take(row_block block) override {
    with_passes(asked_.exec, [&](auto run) {
      run.write_offsets(block.matrix, block.kept, entries_, offsets_of(c_) + block.first_row);
    });
    entries_ += block.kept.count;
    const std::size_t bytes = asked_.entry_bytes(entries_);
    keeping_ = keeping_ && (block.matrix.rows == c_.rows ||
                            bytes <= blocks_.workspace_bytes() + asked_.added_workspace_bytes(bytes));
    if (!keeping_) return sweep_share;

    kept_rows_ += block.matrix.rows;
    kept_entries_ = entries_;
    if (block.kept.count > 0) {
      block.compact(asked_.exec, c_.column_type);
      block.storage.offsets = {};
      block.storage.nnz = block.matrix.nnz;
      kept_.push_back(std::move(block.storage));
    }
    return 1;
  }

  /// The room of the entries that have only been counted, since the result is not allocated yet.
  [[nodiscard]] std::size_t spare_bytes() const override {
    return asked_.limited() ? 0 : asked_.entry_bytes(entries_ - kept_entries_);
  }

  /// Gives the result its entries' arrays, with what was kept.
  void hand_over(any_csr_arrays& c) {
    if (kept_.size() == 1 && keeping_) {
      c.nnz = entries_;
      c.columns = std::move(kept_.front().columns);
      c.values = std::move(kept_.front().values);
      return;
    }
    allocate(c);
    std::int64_t first = 0;
    for (any_csr_arrays& part : kept_) {
      with_passes(asked_.exec, [&](auto run) { run.write_entries(part.view(), {part.nnz}, first, c); });
      first += part.nnz;
      part = {};
    }
  }

  [[nodiscard]] std::int64_t kept_rows() const { return kept_rows_; }
  [[nodiscard]] std::int64_t kept_entries() const { return kept_entries_; }

 private:
  /// Kept blocks only save time, and must not crowd out a result that fits.
  void allocate(any_csr_arrays& c) {
    try {
      asked_.allocate_entries(c, entries_);
    } catch (const error& failure) {
      if (failure.kind() != error_kind::out_of_memory || kept_.empty()) throw;
      kept_.clear();
      kept_rows_ = kept_entries_ = 0;
      asked_.allocate_entries(c, entries_);
    }
  }

  const request& asked_;
  const block_driver& blocks_;
  const any_csr_arrays& c_;
  std::int64_t entries_ = 0;
  bool keeping_ = true;
  std::vector<any_csr_arrays> kept_;
  std::int64_t kept_rows_ = 0;
  std::int64_t kept_entries_ = 0;
};

/// Writes entries straight into the result, from a position on.
class writing_sink final : public block_sink {
 public:
  writing_sink(const request& asked, const any_csr_arrays& c, std::int64_t first)
      : asked_{asked}, c_{c}, next_{first} {}

  [[nodiscard]] std::size_t spare_bytes() const override {
    return asked_.added_workspace_bytes(asked_.entry_bytes(c_.nnz));
  }

  double take(row_block block) override {
    with_passes(asked_.exec, [&](auto run) { run.write_entries(block.matrix, block.kept, next_, c_); });
    next_ += block.kept.count;
    return sweep_share;
  }

 private:
  const request& asked_;
  const any_csr_arrays& c_;
  std::int64_t next_;
};

/// Blocks come without values, so top-k is left to it.
class counting_sink final : public block_sink {
 public:
  explicit counting_sink(const request& asked) : asked_{asked} {}

  [[nodiscard]] interest reads() const override { return interest::offsets; }

  double take(row_block block) override {
    const auto k = asked_.options.top_k;
    entries_ += k ? with_passes(asked_.exec,
                                [&](auto run) { return run.count_largest(block.matrix, block.kept, *k); })
                  : block.kept.count;
    return 1;
  }

  [[nodiscard]] std::int64_t entries() const { return entries_; }

 private:
  const request& asked_;
  std::int64_t entries_ = 0;
};

class streaming_sink final : public block_sink {
 public:
  streaming_sink(const request& asked, const block_receiver& receive) : asked_{asked}, receive_{receive} {}

  double take(row_block block) override {
    block.compact(asked_.exec, asked_.c.column_type);
    receive_(block.first_row, block.matrix);
    return 1;
  }

 private:
  const request& asked_;
  const block_receiver& receive_;
};

}  // namespace

any_csr_arrays collect_blocks(request& asked, window_size& counted) {
  block_driver blocks{asked, false};
  any_csr_arrays c = asked.empty_result();
  c.offsets = asked.allocate_offsets();
  zero_bytes(asked.exec, c.offsets.data(), sizeof(std::int64_t));
  keeping_sink first{asked, blocks, c};
  counted = blocks.sweep(first);
  first.hand_over(c);
  if (const std::int64_t missing = c.nnz - first.kept_entries(); missing > 0) {
    writing_sink second{asked, c, first.kept_entries()};
    blocks.sweep(second, first.kept_rows(), asked.entry_bytes(missing));
  }
  return c;
}

window_size count_blocks(request& asked) {
  counting_sink out{asked};
  const window_size swept = block_driver{asked, false}.sweep(out);
  return {swept.products, out.entries()};
}

window_size stream_blocks(request& asked, const block_receiver& receive) {
  streaming_sink out{asked, receive};
  return block_driver{asked, true}.sweep(out);
}

}  // namespace rowmill::spgemm
