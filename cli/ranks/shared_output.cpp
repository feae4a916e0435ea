#include "ranks/shared_output.hpp"

#include <fcntl.h>

#include <algorithm>

#include "io/market_writer.hpp"
#include "mpi/rows.hpp"
#include "signals.hpp"
#include "sparse/operand.hpp"
#include "stopwatch.hpp"

namespace rowmill::cli {

shared_output::shared_output(mpi::team& ranks, const arguments& given)
    : ranks_{ranks}, name_{given.output.value_or("")} {
  const auto open = [&] {
    if (ranks.rank() == 0) {
      io::matrix_output& output = file_.emplace(name_, given).output();
      temporary_ = output.file().temporary_path();
      is_side_by_side_ = output.format() == io::file_format::market && !temporary_.empty();
    }
    temporary_ = ranks.from_first(temporary_);
    is_side_by_side_ = ranks.any(is_side_by_side_);
  };
  ranks.together(open, mpi::blame::nobody);
  // If rank 0 is killed, the others are stopped by a signal that they can catch.
  if (ranks.rank() != 0) remove_if_interrupted(temporary_);
}

void shared_output::start(int threads) {
  exec_.threads = threads;
  rows_.reset();
  text_bytes_ = 0;
  if (is_side_by_side_) text_.emplace(io::spool_place{temporary_, name_}, 1);
}

void shared_output::keep(std::int64_t first_row, const any_csr_view& block) {
  if (!text_) {
    if (!rows_) rows_.emplace(io::spool_place{temporary_, name_}, block);
    return rows_->append(block);
  }
  const auto append = [&, &text = *text_](std::string_view lines) {
    text.append(lines.data(), std::ssize(lines));
    text_bytes_ += std::ssize(lines);
  };
  io::spell_rows(exec_, block, first_row, {.text = append});
}

double shared_output::finish(const product_size& size, type_id value_type) {
  const stopwatch watch;
  const any_csr_view whole{.rows = size.rows, .cols = size.cols, .nnz = size.nnz, .value_type = value_type};
  ranks_.together([&] { is_side_by_side_ ? write_side_by_side(whole) : write_through_first(whole); },
                  mpi::blame::nobody);
  return watch.seconds();
}

void shared_output::write_side_by_side(const any_csr_view& whole) {
  const std::string header = io::market_header_text(whole);
  if (file_) {
    file_->output().file().write(header);
    file_->output().file().name_temporary();
  }
  copy_text_to(std::ssize(header) + ranks_.starts_of(text_bytes_)[ranks_.rank()]);
  ranks_.together([] {});  // Nobody has failed.
  if (file_) file_->output().file().commit();
}

void shared_output::copy_text_to(std::int64_t position) const {
  io::descriptor file{::open(temporary_.c_str(), O_WRONLY | O_CLOEXEC)};
  if (!file.is_open()) io::fail_system_call("write", name_ + ", whose folder every rank must share");
  constexpr std::int64_t piece_bytes = std::int64_t{256} << 10;
  const buffer piece{exec_, piece_bytes, 1};
  for (std::int64_t first = 0; first < text_bytes_; first += piece_bytes) {
    const std::int64_t bytes = std::min(piece_bytes, text_bytes_ - first);
    text_.value().take(first, bytes, piece.data());
    file.write_at(position + first, {static_cast<const char*>(piece.data()), static_cast<std::size_t>(bytes)},
                  name_);
  }
  file.finish_writing(name_);
}

void shared_output::write_through_first(any_csr_view whole) {
  const bool is_wide = ranks_.any(rows_ && rows_->whole.column_type == type_id::int64);
  whole.column_type = sparse::column_type_for(whole.cols, is_wide ? type_id::int64 : type_id::int32);
  whole.known = structure::valid;
  io::block_output* blocks = file_ ? &file_->open_blocks(exec_.threads, {{whole.rows, whole.nnz}}) : nullptr;
  const auto pass = [&](int sender, const any_csr_view& block) {
    const std::int64_t rows = ranks_.most(block.rows);
    const any_csr arrived =
        mpi::move_rows(ranks_, exec_, block, mpi::all_on(ranks_, sender, rows), mpi::all_on(ranks_, 0, rows));
    if (blocks != nullptr) blocks->write_rows(arrived);
  };

  const any_csr_view nothing = mpi::without_rows(whole);
  if (whole.rows == 0) pass(0, nothing);
  const std::vector<std::int64_t> counts = ranks_.collect({rows_ ? std::ssize(rows_->block_rows) : 0});
  for (int sender = 0; sender < ranks_.size(); ++sender) {
    if (sender == ranks_.rank() && rows_) {
      rows_->take_blocks(exec_, [&](const any_csr_view& block) { pass(sender, block); });
    } else {
      for (std::int64_t block = 0; block < counts[sender]; ++block) pass(sender, nothing);
    }
  }
  if (file_) file_->finish(*blocks);
}

}  // namespace rowmill::cli
