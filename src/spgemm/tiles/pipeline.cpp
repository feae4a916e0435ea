// A *tile* is some rows of A, and a *block* is a tile with the part of B that it meets. Three blocks are
// under way at once: one is uploaded, one goes through the driver, and one's result is downloaded. An entry's
// terms all lie in one block, so any cut gives the same bits.
#include "spgemm/tiles/pipeline.hpp"

#include <rowmill/core/interruption.hpp>
#include <rowmill/sparse/prepared_matrix.hpp>
#include <rowmill/sparse/sort.hpp>
#include <rowmill/sparse/transpose.hpp>

#include <algorithm>
#include <deque>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/byte_sizes.hpp"
#include "sparse/operand.hpp"
#include "spgemm/calls/product.hpp"
#include "spgemm/tiles/named_rows.hpp"
#include "spgemm/tiles/panels.hpp"

namespace rowmill::spgemm {
namespace {

/// How B reaches the device, from the form that moves least to the one that always fits.
enum class b_form {
  resident,    ///< Whole, and once.
  named_rows,  ///< With each tile, the rows that it names. Scores and distances need whole columns.
  panels,      ///< For each tile all of it, as rows of Bᵀ.
};

/// The device holds two blocks' operands, two results and a workspace.
constexpr double blocks_per_room = 2.5;

/// Of a block, at most: the rows of B between the first and the last that a tile names.
constexpr double max_span_share = 0.85;

/// Under panels a tile, a panel and a result may each take one of so many parts of the room. The rest is for
/// the panel's transpose, and with a score for its copy in double and its index.
constexpr double parts_per_room = 8;
constexpr double scored_panels_per_room = 12;

/// The host holds a tile's panels until it can join them, and top-k joins them whenever it has so many.
constexpr double max_unjoined_bytes = 512 << 20;
constexpr std::size_t max_unjoined_selections = 8;

/// Blocks that have shrunk to this part of their aim, and still do not fit, need another form of B.
constexpr double min_scale = 1.0 / 100;
constexpr double min_panel_scale = 1e-9;

double real(std::size_t bytes) { return static_cast<double>(bytes); }

/// Of the rows before one.
double bytes_before(const any_csr_view& matrix, std::int64_t row) {
  return real(bytes_of_numbers(row)) +
         (static_cast<double>(sparse::bounds_of(matrix)[row]) * real(sparse::entry_bytes(matrix)));
}

/// The rows from `first` on whose weight, given that of all `before` a row, is within a limit; at least one.
template <class Before>
index_range rows_within(std::int64_t first, std::int64_t rows, double limit, Before before) {
  const double start = before(first);
  return {first, sparse::partition_point(first + 1, rows,
                                         [&](std::int64_t end) { return before(end + 1) - start <= limit; })};
}

struct tile {
  index_range rows;
  shipment copies;
  any_csr_view a{};
  optional_vector_view row_scale{};
};

struct block {
  std::shared_ptr<tile> part;
  index_range rows;
  index_range columns;
  shipment copies;
  any_csr_view b{};
  multiply_options options{};
  named_rows named{};
  any_csr_arrays c{};
  std::int64_t products = 0;
};

class pipeline {
 public:
  pipeline(capped_device& device, const problem& prob, host_rows& out, progress_reporter& progress)
      : device_{device}, host_{prob.exec}, prob_{prob}, out_{out}, progress_{progress} {
    prob_.options.smallest = prob_.options.smallest && prob_.options.top_k;
    prob_.options.progress = {};
    // A tile would name an entry by its place in the tile.
    const bool may_refuse_repeats =
        needs_unique_entries(prob_.options) || prob_.c.csr.value_type == type_id::int64;
    if (may_refuse_repeats || prob_.options.transpose_a || prob_.c.csr.rows == 0) check_factors(prob_);
    if (may_refuse_repeats) sort_operands();
    if (std::exchange(prob_.options.transpose_a, false)) replace(prob_.a.csr, transpose);
    size_ = forecast_of(prob_.a.csr, prob_.b.csr, prob_.options);
    room_ = device.room();
    take_form(b_form::resident);
  }

  std::int64_t run() {
    progress_.report(0);
    while (out_.next_row() < prob_.c.csr.rows) {
      try {
        is_delivering_ = false;
        sweep();
      } catch (const error& failure) {
        if (is_delivering_) throw;
        check_factors(prob_);  // The host names a fault by its place in the whole.
        if (failure.kind() == error_kind::overflow) {
          finish_on_host();
        } else if (failure.kind() != error_kind::out_of_memory || !device_.has_run_out()) {
          throw;
        } else if (!shrink()) {
          detail::fail(error_kind::out_of_memory, "even one row of A and one column of B do not fit the ",
                       describe_bytes(static_cast<std::size_t>(room_)), " that the GPU may use: ", failure);
        }
      }
    }
    return products_;
  }

 private:
  // Operands on the host.

  void replace(any_csr_view& matrix,
               any_csr (*operation)(const any_executor&, const any_csr_view&, repeats_kind)) {
    matrix = copies_.emplace_back(operation(host_, matrix, prob_.options.repeats));
  }

  void sort_added() {
    for (optional_csr_view* added : {&prob_.options.add, &prob_.options.mask}) {
      if (*added && (*added)->known != structure::sorted)
        *added = copies_.emplace_back(sort_rows(host_, **added, prob_.options.repeats));
    }
  }

  void sort_operands() {
    const multiply_options& options = prob_.options;
    const auto entries = [&] {
      return prob_.a.csr.nnz + prob_.b.csr.nnz + (options.add ? options.add->nnz : 0);
    };
    const std::int64_t given_entries = entries();
    for (matrix* factor : {&prob_.a, &prob_.b}) {
      if (factor->csr.known != structure::sorted && prob_.has_terms()) replace(factor->csr, sort_rows);
      require_unambiguous(options, factor->name, factor->csr.summed);
    }
    if (options.add && options.add->known != structure::sorted)
      prob_.options.add = copies_.emplace_back(sort_rows(host_, *options.add, options.repeats));
    if (options.add && options.add->value_type != type_id::none && needs_unique_entries(options))
      require_unambiguous(options, "D", options.add->summed);
    require_no_unsigned_repeats(options, entries() < given_entries);
  }

  void orient_b(bool transposed) {
    if (std::exchange(prob_.options.transpose_b, transposed) != transposed) replace(prob_.b.csr, transpose);
  }

  /// The bytes that the rows before one bring to the device.
  [[nodiscard]] double weight_before(std::int64_t row) const {
    const multiply_options& options = prob_.options;
    return bytes_before(prob_.a.csr, row) + (options.add ? bytes_before(*options.add, row) : 0) +
           (options.mask ? bytes_before(*options.mask, row) : 0);
  }

  [[nodiscard]] double weight_of(index_range rows) const {
    return weight_before(rows.end) - weight_before(rows.first);
  }
  [[nodiscard]] double all_weight() const { return std::max(weight_before(prob_.c.csr.rows), 1.0); }
  [[nodiscard]] double share_before(std::int64_t row) const { return weight_before(row) / all_weight(); }

  // The choice of B's form, and of the blocks' size.

  [[nodiscard]] bool reads_columns() const { return prob_.stages.has_any({stage::score, stage::distance}); }
  [[nodiscard]] bool selects() const { return prob_.options.top_k && !prob_.stages.has(stage::relative); }
  [[nodiscard]] double result_bytes() const {
    return (size_.entries * real(prob_.entry_bytes())) + (size_.rows * sizeof(std::int64_t));
  }
  [[nodiscard]] double column_vector_bytes() const {
    return real((prob_.options.allow.size) + (prob_.options.column_scale.size * sizeof(double)));
  }

  /// B with what products derive from it.
  [[nodiscard]] double resident_bytes() const {
    const double copies = reads_columns() || selects() ? 6 : prob_.options.transpose_b ? 3 : 1;
    return (copies * real(prob_.b.bytes())) + real(bytes_of_numbers(prob_.b.csr.rows)) +
           column_vector_bytes();
  }

  /// Whether the rows that tiles name are fewer bytes than B once for each tile, with the joining of panels.
  [[nodiscard]] bool names_few_rows() const {
    constexpr double max_halo_share = 0.75;  // Of a block, for the rows that even a thin tile names.
    const any_csr_view& b = prob_.b.csr;
    if (!prob_.options.transpose_b) {
      if (b.cols > 2 * (b.nnz + b.rows)) return true;  // Bᵀ would be mostly offsets.
      const index_range middle = rows_within(prob_.c.csr.rows / 2, prob_.c.csr.rows, room_ / 256,
                                             [&](std::int64_t row) { return weight_before(row); });
      const index_range span = span_of_columns(*host_.cpu(), prob_.a.csr, middle);
      if (bytes_before(b, span.end) - bytes_before(b, span.first) <= max_halo_share * room_ / blocks_per_room)
        return true;
    }
    const double tiles =
        std::max(all_weight() / (room_ / parts_per_room), result_bytes() / max_unjoined_bytes);
    return size_.products * real(sparse::entry_bytes(b)) <= (tiles * real(bytes_of(b))) + result_bytes();
  }

  /// Takes the first form from this one on that suits.
  void take_form(b_form form) {
    constexpr double max_resident_share = 0.75;
    if (form == b_form::resident && resident_bytes() > max_resident_share * room_) form = b_form::named_rows;
    if (form != b_form::resident) check_factors(prob_);
    if (form == b_form::named_rows && prob_.c.csr.rows > 0 && (reads_columns() || !names_few_rows()))
      form = b_form::panels;
    if (prob_.c.csr.cols == 0 && form == b_form::panels) form = b_form::named_rows;
    form_ = form;
    scale_ = 1;
    resident_.reset();
    column_vectors_.reset();
    yield_ = result_bytes() / all_weight();
    if (form == b_form::named_rows) {
      orient_b(false);
      yield_ += size_.products * real(sparse::entry_bytes(prob_.b.csr)) / all_weight();
    } else if (form == b_form::panels) {
      orient_b(true);
      sort_added();
      if (!selects()) yield_ /= panel_count();
    }
  }

  [[nodiscard]] double panel_bytes() const {
    return scale_ * room_ / (reads_columns() || selects() ? scored_panels_per_room : parts_per_room);
  }
  [[nodiscard]] double panel_count() const { return std::max(real(prob_.b.bytes()) / panel_bytes(), 1.0); }

  /// Of a tile and all that comes with it.
  [[nodiscard]] double block_bytes() const {
    // Each block may look at all of a resident B.
    const double b_bytes = form_ == b_form::resident ? real(prob_.b.bytes()) : 0;
    const double room = room_ - (form_ == b_form::resident ? resident_bytes() : column_vector_bytes());
    return scale_ * std::min(std::max(usual_block_bytes, b_bytes / 4), room / blocks_per_room);
  }

  [[nodiscard]] double tile_weight() const {
    const std::size_t limit = prob_.options.memory_limit;
    const double streamed = out_.is_streamed() && limit != 0 ? real(limit) / 2 / yield_ : HUGE_VAL;
    if (form_ != b_form::panels) return std::min(block_bytes() / (1 + yield_), streamed);
    const double unjoined = selects() ? real(max_unjoined_selections) : panel_count();
    return std::min({scale_ * room_ / parts_per_room / std::max(yield_, 1.0),
                     scale_ * max_unjoined_bytes / (yield_ * unjoined), streamed / unjoined});
  }

  /// Returns false if there is nothing smaller to try.
  bool shrink() {
    scale_ /= std::exchange(failed_row_, out_.next_row()) == out_.next_row() ? 4 : 2;
    if (form_ == b_form::panels) return scale_ > min_panel_scale && panel_bytes() >= 1;
    if (scale_ > min_scale) return true;
    const b_form failed = form_;
    take_form(failed == b_form::resident ? b_form::named_rows : b_form::panels);
    return form_ != failed;
  }

  // The three steps of a block.

  /// What all tiles share.
  void upload_shared() {
    if (form_ == b_form::panels || column_vectors_) return;
    if (form_ == b_form::resident) resident_.emplace(device_.exec(), prob_.b.csr, prob_.options.repeats);
    shipment copies{device_.exec()};
    allow_ = copies.add(prob_.options.allow, {0, prob_.c.csr.cols});
    column_scale_ = copies.add(prob_.options.column_scale, {0, prob_.c.csr.cols});
    device_.move(copies.uploads(), {});
    column_vectors_ = std::move(copies);
  }

  [[nodiscard]] bool is_a_resident() const {
    return form_ == b_form::resident && same_arrays(prob_.a.csr, prob_.b.csr);
  }

  /// Whether a tile's first and last offsets are sound. The device checks the rest.
  [[nodiscard]] bool lies_in_a(index_range rows) const {
    const any_csr_view& a = prob_.a.csr;
    const sparse::row_bounds bounds = sparse::bounds_of(a);
    return bounds[0] == 0 && bounds[a.rows] == a.nnz && bounds[rows.first] <= bounds[rows.end] &&
           bounds[rows.end] <= a.nnz;
  }

  /// The block after `last`, with its places on the device. Its copies are added to `uploads`.
  std::optional<block> plan(const std::optional<block>& last, std::vector<transfer>& uploads) {
    const std::int64_t cols = prob_.c.csr.cols;
    const std::int64_t first_column = last && last->columns.end < cols ? last->columns.end : 0;
    std::shared_ptr<tile> part = first_column > 0 ? last->part : nullptr;
    if (!part) {
      const std::int64_t first_row = last ? last->rows.end : out_.next_row();
      if (first_row == prob_.c.csr.rows) return std::nullopt;
      const index_range rows = rows_within(first_row, prob_.c.csr.rows, tile_weight(),
                                           [&](std::int64_t row) { return weight_before(row); });
      if (!lies_in_a(rows)) check_factors(prob_);
      part = std::make_shared<tile>(tile{rows, shipment{device_.exec()}});
      if (!is_a_resident()) part->a = part->copies.add(prob_.a.csr, rows);
      part->row_scale = part->copies.add(prob_.options.row_scale, rows);
      uploads = part->copies.uploads();
    }
    block next{part, part->rows, {0, cols}, shipment{device_.exec()}, {}, prob_.options};
    form_ == b_form::panels ? add_panel(next, first_column) : add_rows(next);
    next.options.row_scale = part->row_scale;
    uploads.insert(uploads.end(), next.copies.uploads().begin(), next.copies.uploads().end());
    return next;
  }

  void add_rows(block& next) {
    multiply_options& options = next.options;
    for (optional_csr_view* added : {&options.add, &options.mask}) {
      if (*added) *added = next.copies.add(**added, next.rows);
    }
    options.allow = allow_;
    options.column_scale = column_scale_;
    if (!resident_)
      next.named = {*host_.cpu(), prob_.a.csr, next.rows, prob_.b.csr, max_span_share * block_bytes(),
                    next.copies};
    next.b = resident_ ? resident_->view() : next.named.b();
  }

  void add_panel(block& next, std::int64_t first_column) {
    const any_csr_view& columns = prob_.b.csr;
    const double per_column = column_vector_bytes() / size_.cols;
    next.columns =
        rows_within(first_column, std::min(columns.rows, first_column + INT32_MAX), panel_bytes(),
                    [&](std::int64_t column) {
                      return bytes_before(columns, column) + (per_column * static_cast<double>(column));
                    });
    next.b = next.copies.add(columns, next.columns);
    multiply_options& options = next.options = options_of_panel(prob_.options);
    for (optional_csr_view* added : {&options.add, &options.mask}) {
      if (!*added) continue;
      const row_slice rows{host_, **added, next.rows};
      *added = next.copies.add_own(
          with_kernels(host_, [&](auto run) { return run.slice(rows.view, next.columns, first_column); }),
          structure::sorted);
    }
    options.allow = next.copies.add(options.allow, next.columns);
    options.column_scale = next.copies.add(options.column_scale, next.columns);
    if (options.top_k) options.top_k = std::min(*options.top_k, next.columns.size());
  }

  void multiply(block& one) {
    const any_executor& exec = device_.exec();
    one.part->copies.unpack();
    one.copies.unpack();
    std::optional<row_slice> of_b;
    any_csr_view a = is_a_resident() ? of_b.emplace(exec, one.b, one.rows).view : one.part->a;
    if (form_ == b_form::named_rows) a = one.named.renumbered(exec, a);
    context within = prob_.within;
    within.origin = std::clamp(within.origin + one.rows.first - one.columns.first, -one.rows.size() - 1,
                               one.columns.size() + 1);
    within.is_panel = within.is_panel || form_ == b_form::panels;
    within.is_transposed = false;
    within.narrow_type = type_id::none;
    if (form_ != b_form::panels)
      one.options.progress = progress_.part(share_before(one.rows.first), share_before(one.rows.end));
    product_size size;
    one.c = solve(
        exec, {a, one.b}, one.options, goal::result, [&](const problem& posed) { return form(posed, &size); },
        within);
    one.products = size.products;
    if (form_ != b_form::panels) one.c = out_.converted(exec, std::move(one.c), one.rows.first);

    // It falls only slowly, since one panel says little of the next.
    const double found =
        real(size.bytes + (form_ == b_form::named_rows ? bytes_of(one.b) : 0)) / weight_of(one.rows);
    yield_ = std::max(found, yield_ * (form_ == b_form::panels ? 1 - (1 / (panel_count() + 1)) : 0.25));
    one.part.reset();
    one.copies = shipment{exec};
  }

  std::vector<transfer> make_room(const block& done) {
    const any_csr_arrays& c = done.c;
    if (form_ != b_form::panels) return out_.reserve(device_.exec(), c, share_before(done.rows.end));
    const any_csr_arrays& copy = panels_.emplace_back(sparse::allocate_csr(
        host_, "a block of the result", c.rows, c.cols, c.nnz, c.column_type, c.value_type));
    return {{copy.offsets.data(), c.offsets.data(), copy.offsets.bytes()},
            {copy.columns.data(), c.columns.data(), copy.columns.bytes()},
            {copy.values.data(), c.values.data(), copy.values.bytes()}};
  }

  void deliver(const block& done) {
    constexpr double recovery = 1.1;
    const bool ends_tile = done.columns.end == prob_.c.csr.cols;
    tile_products_ += done.products;
    if (form_ == b_form::panels && (ends_tile || (selects() && panels_.size() == max_unjoined_selections))) {
      std::vector<any_csr_view> views;
      for (const any_csr_arrays& panel : panels_) views.push_back(panel.view(structure::sorted));
      any_csr joined =
          detail::join_panels(*host_.cpu(), views, prob_.options, ends_tile && !prob_.within.is_panel);
      panels_.clear();
      panels_.push_back(std::move(joined).release());
    }
    if (ends_tile) {
      is_delivering_ = true;
      form_ == b_form::panels ? out_.take(std::move(panels_[0]), share_before(done.rows.end)) : out_.commit();
      is_delivering_ = false;
      panels_.clear();
      products_ += std::exchange(tile_products_, 0);
      scale_ = std::min(scale_ * recovery, 1.0);
    }
    if (out_.next_row() == prob_.c.csr.rows) return;
    const double of_tile = ends_tile ? 1 : static_cast<double>(done.columns.end) / size_.cols;
    progress_.report(std::lerp(share_before(done.rows.first), share_before(done.rows.end), of_tile));
  }

  /// Goes on from the first row that has not been delivered.
  void sweep() {
    panels_.clear();
    tile_products_ = 0;
    upload_shared();
    std::optional<block> working;
    std::optional<block> leaving;
    bool has_more = true;
    do {
      interruption_scope::check();
      std::vector<transfer> uploads;
      std::optional<block> arriving = has_more ? plan(working, uploads) : std::nullopt;
      has_more = arriving.has_value();
      const std::vector<transfer> downloads = leaving ? make_room(*leaving) : std::vector<transfer>{};
      device_.move(uploads, downloads, [&] {
        if (working) multiply(*working);
      });
      if (leaving) deliver(*leaving);
      leaving = std::exchange(working, std::move(arriving));
      device_.has_run_out();  // The driver may have got round it.
    } while (working || leaving);
  }

  /// A block cannot tell whether an integer that overflows is kept, nor where it lies in the result.
  void finish_on_host() {
    const index_range rows{out_.next_row(), prob_.c.csr.rows};
    const row_slice a{host_, prob_.a.csr, rows};
    problem rest = prob_;
    rest.a.csr = a.view;
    rest.c.csr.rows = rows.size();
    rest.within.origin += rows.first;
    rest.within.narrow_type = type_id::none;
    multiply_options& options = rest.options;
    std::deque<row_slice> slices;
    for (optional_csr_view* added : {&options.add, &options.mask}) {
      if (*added) *added = slices.emplace_back(host_, **added, rows).view;
    }
    if (optional_vector_view& scale = options.row_scale)
      scale = {advanced(scale.data, rows.first, scale.type), rows.size(), scale.type, scale.memory};
    options.progress = progress_.part(share_before(rows.first), 1);
    products_ +=
        stream(rest, [&](std::int64_t first_row, const any_csr_view& some) {
          out_.take(sparse::duplicate(host_, some), share_before(rows.first + first_row + some.rows));
        }).products;
  }

  capped_device& device_;
  const any_executor& host_;
  problem prob_;  // Its A is not transposed.
  host_rows& out_;
  progress_reporter& progress_;
  std::deque<any_csr> copies_;
  forecast size_;
  double room_ = 0;

  b_form form_ = b_form::resident;
  double scale_ = 1;  // Of the blocks, after the device has run out of memory.
  double yield_ = 0;  // A block's bytes of result, and of named rows, for each byte of its tile.
  std::int64_t failed_row_ = -1;

  std::optional<any_prepared_matrix> resident_;
  std::optional<shipment> column_vectors_;
  optional_vector_view allow_;
  optional_vector_view column_scale_;

  std::vector<any_csr_arrays> panels_;  // Of the tile that is leaving.
  std::int64_t tile_products_ = 0;
  std::int64_t products_ = 0;
  bool is_delivering_ = false;  // What is thrown now is the receiver's.
};

}  // namespace

void check_factors(problem& prob) {
  if (prob.inner) return;
  const bool is_square = same_pattern_arrays(prob.a.csr, prob.b.csr);
  for (matrix* factor : {&prob.a, &prob.b}) {
    if (factor->csr.known == structure::sorted) continue;
    factor->csr.known = is_square && factor == &prob.b
                            ? prob.a.csr.known
                            : checked_as(factor->name, prob.exec, factor->csr).known;
  }
}

std::int64_t run_tiles(capped_device& device, const problem& prob, host_rows& out,
                       progress_reporter& progress) {
  return pipeline{device, prob, out, progress}.run();
}

}  // namespace rowmill::spgemm
