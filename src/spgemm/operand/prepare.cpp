// Preparation is a short list of steps, each of which replaces some of an operand's arrays. A rehearsal walks
// the same list with sizes alone, so a memory limit is judged before anything is allocated. The steps on a
// `prepared_matrix` are taken once, and kept with it.
#include "spgemm/operand/prepare.hpp"

#include <rowmill/core/memory_checks.hpp>
#include <rowmill/sparse/convert.hpp>
#include <rowmill/sparse/sort.hpp>
#include <rowmill/sparse/transpose.hpp>

#include <utility>

#include "sparse/operand.hpp"
#include "sparse/scratch.hpp"
#include "spgemm/operand/cache.hpp"

namespace rowmill::spgemm {
namespace {

/// Columns are renumbered if there are more than this, and more than so many for each entry: a transpose or a
/// score pays some bytes for each column, and a back end a few bits.
constexpr std::int64_t min_renumbered_cols = std::int64_t{1} << 18;
constexpr std::int64_t max_transposed_cols_per_nnz = 2;
constexpr std::int64_t max_cached_cols_per_nnz = 16;  // A `prepared_matrix` pays for its transpose once.
constexpr std::int64_t max_multiplied_cols_per_nnz = 256;
/// For a plain product, only the CPU gains by it, and only if A names each row of B so often.
constexpr std::int64_t min_renumbered_uses = 24;

std::int64_t entries_that_fill(std::int64_t cols, std::int64_t max_cols_per_nnz) {
  return cols > min_renumbered_cols ? cols / max_cols_per_nnz : 0;
}

bool mostly_unused(std::int64_t cols, std::int64_t entries, std::int64_t max_cols_per_nnz) {
  return entries < entries_that_fill(cols, max_cols_per_nnz);
}

struct held_array {
  std::size_t bytes = 0;
  buffer storage{};  ///< Empty in a rehearsal.
  std::shared_ptr<const void> owner{};
};

/// An operand, and those of its arrays that are ours. Copies share them.
struct held_operand : operand {
  std::shared_ptr<held_array> offsets{};
  std::shared_ptr<held_array> columns{};
  std::shared_ptr<held_array> values{};
  std::shared_ptr<held_array> label_list{};
  std::shared_ptr<held_array> measures{};
};

/// What one factor is to become.
struct recipe {
  bool transposed = false;
  bool conjugate = false;
  bool is_right = false;  ///< Its columns become int32. The kernels of blocks take any.
  score_kind score = score_kind::dot;
  std::int64_t line_length = 0;
  bool is_reused =
      false;  ///< Each entry takes part in so many products that fewer columns would repay their cost.

  [[nodiscard]] unsigned key() const {
    return (static_cast<unsigned>(score) << 3U) | (is_right ? 4U : 0U) | (conjugate ? 2U : 0U) |
           (transposed ? 1U : 0U);
  }
};

/// A score that changes with the lines' sizes needs what Jaccard's does.
score_kind measured_for(const multiply_options& options) {
  const score_kind score = options.score;
  const bool ignores_sizes =
      score == score_kind::pearson || (score == score_kind::cosine && shrink_of(options) == 0);
  return score == score_kind::dot || ignores_sizes ? score : score_kind::jaccard;
}

class preparation {
 public:
  preparation(const any_executor& exec, repeats_kind repeats, bool is_rehearsal)
      : exec_{exec}, repeats_{repeats}, is_rehearsal_{is_rehearsal} {}

  operands run(const problem& prob) {
    operands made{{prob.a.csr}, {prob.b.csr}};
    if (prob.options.add) made.add = kept(made, sorted(*prob.options.add)).csr;
    if (prob.options.mask) made.mask = kept(made, sorted(*prob.options.mask)).csr;
    if (prob.has_terms()) prepare_factors(prob, made);
    made.held_bytes = held_bytes();
    made.peak_bytes = peak_bytes_;
    return made;
  }

 private:
  void prepare_factors(const problem& prob, operands& made) {
    const multiply_options& options = prob.options;
    const std::int64_t length = prob.inner_size();
    const score_kind score = measured_for(options);
    const recipe left{options.transpose_a, options.conjugate_a, false, score, length};
    const bool is_cached = detail::matrix_cache::of(prob.b.csr) != nullptr;
    const bool is_reused =
        exec_.cpu() != nullptr && (is_cached || prob.a.csr.nnz / min_renumbered_uses >= length);
    // A search for distances takes any columns, and needs the empty ones too.
    const recipe right{options.transpose_b,
                       options.conjugate_b,
                       !prob.has_blocks() && !prob.within.distance,
                       score,
                       length,
                       is_reused};
    held_operand a{{prob.a.csr}};
    held_operand b{{prob.b.csr}};
    bool aliased = same_arrays(a.csr, b.csr);

    if (right.transposed && !left.transposed &&
        mostly_unused(length, a.csr.nnz + b.csr.nnz,
                      is_cached ? max_cached_cols_per_nnz : max_transposed_cols_per_nnz))
      renumber_together(a, b, aliased);
    // A product that is only counted need not have the empty rows of Aᵀ.
    if (prob.wanted == goal::size && prob.stages.within(stage::top_k) && left.transposed &&
        mostly_unused(a.csr.cols, a.csr.nnz, max_transposed_cols_per_nnz)) {
      renumber(a, used_columns(a));
      aliased = false;
    }
    aliased = aliased && left.transposed == right.transposed && detail::matrix_cache::of(a.csr) == nullptr;
    if (aliased) {
      orient(a, left.transposed);
      b = a;
    }
    follow(a, left, aliased);
    follow(b, right, aliased);
    // A square's one narrow copy serves both sides, and halves what is read of A's columns.
    if (aliased && b.labels.count == 0 && options.score == score_kind::dot) {
      a.csr.columns = b.csr.columns;
      a.csr.column_type = b.csr.column_type;
      a.columns = b.columns;
    }
    made.a = kept(made, a);
    made.b = kept(made, b);
    if ((a.line_flags & line_was_filled) == 0) return;
    held_operand columns{{b.stored}};
    orient(columns, true);
    made.b_columns = kept(made, columns).csr;
  }

  /// Takes the steps, or finds them taken.
  void follow(held_operand& matrix, const recipe& steps, bool is_oriented) {
    const detail::matrix_cache* cache = detail::matrix_cache::of(matrix.csr);
    if (cache == nullptr) {
      const std::int64_t given_nnz =
          matrix.csr.nnz;  // Before repeats are merged, as a rehearsal must take it.
      if (!is_oriented) orient(matrix, steps.transposed);
      return finish(matrix, steps, given_nnz);
    }
    if (is_rehearsal_) {
      matrix.csr.cache = nullptr;
      return preparation{exec_, repeats_, true}.follow(matrix, steps,
                                                       false);  // What it keeps is not the call's.
    }
    const auto derived = [&](const recipe& these, held_operand from, auto step) {
      return *cache->get<held_operand>(these.key(), [&](const any_executor& own) {
        preparation once{own, repeats_kind::unspecified, false};
        step(once, from);
        return std::make_shared<held_operand>(std::move(from));
      });
    };
    const held_operand oriented =
        derived({steps.transposed}, {{cache->matrix()}},
                [&](preparation& once, held_operand& from) { once.orient(from, steps.transposed); });
    const bool has_values = matrix.csr.value_type != type_id::none;
    matrix = derived(steps, oriented,
                     [&](preparation& once, held_operand& from) { once.finish(from, steps, from.csr.nnz); });
    if (!has_values) matrix.csr = without_values(matrix.csr);
    matrix.cache = cache;
    matrix.key = steps.key();
  }

  void orient(held_operand& matrix, bool transposed) {
    if (transposed) {
      any_csr_view shape = matrix.csr;
      std::swap(shape.rows, shape.cols);
      shape.column_type = sparse::column_type_for(shape.cols, shape.column_type);
      matrix = rebuilt(matrix.csr, shape, transpose, transpose_scratch_bytes(exec_, matrix.csr));
    } else if (matrix.csr.known != structure::sorted) {
      matrix = sorted(matrix.csr);
    } else if (matrix.csr.offset_type != type_id::int64) {
      matrix.offsets = account({matrix.csr.rows + 1, sizeof(std::int64_t)});
      if (!is_rehearsal_) matrix.offsets->storage = convert_offsets(exec_, matrix.csr, type_id::int64);
      matrix.csr.offsets = matrix.offsets->storage.data();
      matrix.csr.offset_type = type_id::int64;
    }
  }

  void finish(held_operand& matrix, const recipe& steps, std::int64_t given_nnz) {
    const bool is_scored = steps.score != score_kind::dot;
    if (steps.conjugate && is_complex(matrix.csr.value_type)) conjugate(matrix);
    if (steps.is_right) {
      const std::int64_t cols = matrix.csr.cols;
      const bool pays_for_columns = is_scored || steps.is_reused;
      if (cols > INT32_MAX || (pays_for_columns && mostly_unused(cols, given_nnz,
                                                                 is_scored ? max_transposed_cols_per_nnz
                                                                           : max_multiplied_cols_per_nnz))) {
        const held_operand used = used_columns(matrix);
        renumber(matrix, used);
        matrix.labels = labels_in(used.csr);
        matrix.label_list = used.columns;
      } else if (matrix.csr.column_type != type_id::int32) {
        replace_columns(matrix, type_id::int32, [&](auto run, void* columns) {
          run.label_columns(matrix.csr, matrix.csr.nnz, columns, type_id::int32);
        });
      }
    }
    if (is_scored) measure(matrix, steps);
  }

  /// In place, if the values are a copy that no other operand shares.
  void conjugate(held_operand& matrix) {
    any_csr_view& csr = matrix.csr;
    auto values =
        matrix.values.use_count() == 1 ? matrix.values : allocate({csr.nnz, size_of(csr.value_type)});
    if (!is_rehearsal_)
      with_kernels(exec_, [&](auto run) {
        run.conjugate(csr.values, values->storage.data(), csr.value_type, csr.nnz);
      });
    csr.values = values->storage.data();
    matrix.values = std::move(values);
  }

  void measure(held_operand& matrix, const recipe& steps) {
    const axis_kind axis = steps.is_right ? axis_kind::column : axis_kind::row;
    const line_bytes bytes = bytes_to_measure(matrix.csr, axis, steps.score, steps.line_length);
    matrix.measures = account({1, bytes.kept}, bytes.scratch);
    matrix.stored = without_values(matrix.csr);
    if (is_rehearsal_) {
      matrix.csr.value_type = type_id::float64;
      if (steps.score == score_kind::pearson && 2 * matrix.csr.nnz > steps.line_length) {
        matrix.csr.nnz *= 2;
        matrix.line_flags = line_was_filled;
      }
      return;
    }
    measured_lines found = with_kernels<line_kernels>(
        exec_, [&](auto run) { return run.measure(matrix.csr, axis, steps.score, steps.line_length); });
    found.matrix.summed = matrix.csr.summed;
    matrix.csr = found.matrix;
    matrix.lines = found.statistics;
    matrix.line_flags = found.flags;
    matrix.measures->owner = std::move(found.owner);
  }

  /// A·Bᵀ would pay an offset for each column of B. Where few are used, those are numbered anew in both.
  void renumber_together(held_operand& a, held_operand& b, bool aliased) {
    const held_operand labels = used_columns(a);
    const held_operand more_labels = aliased ? held_operand{} : used_columns(b);
    // Repeats are merged first, so that an error names the columns that they really have.
    const auto sort_and_renumber = [&](held_operand& matrix) {
      if (matrix.csr.known != structure::sorted) matrix = sorted(matrix.csr);
      renumber(matrix, labels, more_labels);
    };
    sort_and_renumber(a);
    aliased ? void(b = a) : sort_and_renumber(b);
  }

  /// The columns that occur, as the one row of a graph.
  held_operand used_columns(const held_operand& matrix) {
    const any_csr_view& csr = matrix.csr;
    const std::size_t bytes = csr.nnz * size_of(csr.column_type);
    held_operand used{{{.rows = 1, .nnz = csr.nnz, .column_type = csr.column_type}}};
    used.columns =
        account({1, bytes}, distinct_columns_bytes(exec_, csr.column_type, csr.nnz, csr.cols) - bytes);
    if (is_rehearsal_) return used;
    any_csr_arrays row = distinct_columns(exec_, sparse::columns_of(csr), csr.nnz, csr.cols).release();
    used.csr = row.view();
    used.columns->storage = std::move(row.columns);
    return used;
  }

  void renumber(held_operand& matrix, const held_operand& labels, const held_operand& more_labels = {}) {
    const std::int64_t cols = labels.csr.nnz + more_labels.csr.nnz;
    const type_id type = sparse::column_type_for(cols);
    replace_columns(matrix, type, [&](auto run, void* ranks) {
      run.rank_columns(matrix.csr, matrix.csr.nnz, labels_in(labels.csr), labels_in(more_labels.csr), ranks,
                       type);
    });
    matrix.csr.cols = cols;
  }

  template <class Write>
  void replace_columns(held_operand& matrix, type_id type, Write write) {
    auto columns = allocate({matrix.csr.nnz, size_of(type)});
    if (!is_rehearsal_) with_kernels(exec_, [&](auto run) { write(run, columns->storage.data()); });
    matrix.csr.columns = columns->storage.data();
    matrix.csr.column_type = type;
    matrix.columns = std::move(columns);
  }

  held_operand sorted(const any_csr_view& matrix) {
    if (matrix.known == structure::sorted) return {{matrix}};
    return rebuilt(matrix, matrix, sort_rows, sort_rows_scratch_bytes(exec_, matrix));
  }

  /// `operation(matrix)`, which is sorted and at most as large as `shape`.
  held_operand rebuilt(const any_csr_view& matrix, any_csr_view shape,
                       any_csr (*operation)(const any_executor&, const any_csr_view&, repeats_kind),
                       std::size_t scratch_bytes) {
    shape.offset_type = type_id::int64;
    shape.known = structure::sorted;
    shape.cache = nullptr;
    held_operand result{{shape},
                        account({shape.rows + 1, sizeof(std::int64_t)}),
                        account({shape.nnz, size_of(shape.column_type)}),
                        account({shape.nnz, size_of(shape.value_type)}, scratch_bytes)};
    if (is_rehearsal_) return result;
    any_csr_arrays arrays = operation(exec_, matrix, repeats_).release();
    result.csr = arrays.view(structure::sorted);
    result.offsets->storage = std::move(arrays.offsets);
    result.columns->storage = std::move(arrays.columns);
    result.values->storage = std::move(arrays.values);
    return result;
  }

  static operand kept(operands& made, const held_operand& matrix) {
    for (const auto& array :
         {matrix.offsets, matrix.columns, matrix.values, matrix.label_list, matrix.measures}) {
      if (array) made.owners.emplace_back(array);
    }
    return matrix;
  }

  std::shared_ptr<held_array> allocate(array_request request) {
    auto array = account(request);
    if (!is_rehearsal_) array->storage = buffer{exec_, request.count, request.element_bytes};
    return array;
  }

  /// Counts an array for as long as an operand refers to it.
  std::shared_ptr<held_array> account(array_request request, std::size_t scratch_bytes = 0) {
    auto array = std::make_shared<held_array>();
    array->bytes = request.bytes();
    made_.push_back(array);
    peak_bytes_ = std::max(peak_bytes_, held_bytes() + scratch_bytes);
    return array;
  }

  [[nodiscard]] std::size_t held_bytes() const {
    std::size_t total = 0;
    for (const auto& made : made_) {
      if (const auto array = made.lock()) total += array->bytes;
    }
    return total;
  }

  const any_executor& exec_;
  repeats_kind repeats_;
  bool is_rehearsal_;
  std::vector<std::weak_ptr<held_array>> made_;
  std::size_t peak_bytes_ = 0;
};

}  // namespace

operands prepare(const any_executor& exec, const problem& prob) {
  const multiply_options& options = prob.options;
  for (const matrix* given : {&prob.a, &prob.b})
    require_unambiguous(prob.options, given->name, given->csr.summed);
  operands made = preparation{exec, options.repeats, false}.run(prob);
  require_no_unsigned_repeats(
      options,
      prob.wanted == goal::result && (made.a.csr.nnz < prob.a.csr.nnz || made.b.csr.nnz < prob.b.csr.nnz ||
                                      (made.add && made.add->nnz < options.add->nnz)));
  if (made.add && made.add->value_type != type_id::none && needs_unique_entries(options))
    require_unambiguous(options, "D", made.add->summed);
  if (!prob.has_terms()) return made;
  const auto as_given = [](summed_repeat at, bool transposed) { return transposed ? at.transposed() : at; };
  require_unambiguous(prob.options, prob.a.name, as_given(made.a.csr.summed, options.transpose_a));
  require_unambiguous(prob.options, prob.b.name, as_given(made.b.csr.summed, options.transpose_b));
  return made;
}

operands rehearse(const problem& prob) {
  return preparation{prob.exec, prob.options.repeats, true}.run(prob);
}

std::int64_t max_renumbered_entries(std::int64_t cols) {
  return std::max<std::int64_t>(entries_that_fill(cols, max_multiplied_cols_per_nnz) - 1, 0);
}

void require_unambiguous(const multiply_options& options, const char* name, summed_repeat summed) {
  if (!summed || !reads_values(options.semiring)) return;
  sparse::require_repeats(options.repeats, type_id::float64, summed);
  if (!needs_unique_entries(options)) return;
  const bool is_min = operators_of(options.semiring).addition == addition_kind::min;
  detail::fail(error_kind::invalid_argument, detail::operand_field(name),
               " was given more than one value for ", detail::position_field(name, summed.row, summed.column),
               ", which is ambiguous under ",
               detail::option_with_choice("semiring",
                                          choices_of<semiring_kind>[static_cast<int>(options.semiring)].name),
               ": set ", detail::option_field("repeats"), " to ",
               detail::choice_field("repeats", is_min ? "min" : "max"), " or to ",
               detail::choice_field("repeats", "sum"));
}

void require_no_unsigned_repeats(const multiply_options& options, bool had_repeats) {
  if (options.unsigned_values && had_repeats)
    detail::fail(error_kind::invalid_argument, "unsigned_values needs operands without repeats");
}

line_bytes bytes_to_measure(const any_csr_view& matrix, axis_kind axis, score_kind score,
                            std::int64_t length) {
  const std::int64_t lines = (axis == axis_kind::row ? matrix.rows : matrix.cols) + 2;
  const bool is_pearson = score == score_kind::pearson;
  line_bytes bytes{bytes_of_numbers((lines * (is_pearson ? 6 : 3)) + matrix.nnz),
                   bytes_of_numbers(lines * (is_pearson ? 6 : 1)) + kernel_scratch_bytes(lines + matrix.nnz)};
  if (!is_pearson || 2 * matrix.nnz <= length) return bytes;
  any_csr_view filled = matrix;
  filled.nnz *= 2;
  filled.value_type = type_id::float64;
  bytes.kept += bytes_of(filled);
  bytes.scratch += bytes_of(filled) + filled.nnz;
  return bytes;
}

}  // namespace rowmill::spgemm
