#include "c/arguments.hpp"

#include <complex>
#include <cstring>
#include <optional>
#include <string_view>
#include <utility>

namespace rowmill::c {
namespace {

template <class Enum>
constexpr bool same_number(Enum ours, int theirs) {
  return static_cast<int>(ours) == theirs;
}

// C++'s enumerations grow only at their ends, so it is enough that the last numbers agree.
static_assert(same_number(type_id::complex128, ROWMILL_TYPE_C128) &&
              same_number(memory_kind::device, ROWMILL_MEMORY_DEVICE) &&
              same_number(structure::sorted, ROWMILL_STRUCTURE_SORTED) &&
              same_number(vector_level::avx512, ROWMILL_VECTORS_AVX512) &&
              same_number(semiring_kind::max_pair, ROWMILL_SEMIRING_MAX_PAIR) &&
              same_number(triangle_kind::lower, ROWMILL_TRIANGLE_LOWER) &&
              same_number(score_kind::tversky, ROWMILL_SCORE_TVERSKY) &&
              same_number(measure_kind::sum, ROWMILL_MEASURE_SUM) &&
              same_number(axis_kind::column, ROWMILL_AXIS_COLUMN) &&
              same_number(repeats_kind::max, ROWMILL_REPEATS_MAX));

std::optional<any_scalar> scalar_of(const rowmill_scalar& scalar, std::string_view name) {
  const auto [type, integer, real, imag] = scalar;
  if (type == ROWMILL_TYPE_NONE && integer == 0 && real == 0 && imag == 0) return std::nullopt;
  if (type == ROWMILL_TYPE_I64 && real == 0 && imag == 0) return integer;
  if (type == ROWMILL_TYPE_F64 && integer == 0 && imag == 0) return real;
  if (type == ROWMILL_TYPE_C128 && integer == 0) return std::complex{real, imag};
  detail::fail(error_kind::invalid_argument, "the fields of ", detail::option_field(name),
               " do not match its type: make it with rowmill_integer, rowmill_real or rowmill_complex");
}

bool blocks_take(std::string_view option) {
  bool found = false;
  const bsr_multiply_options all;
  for_each_option([&](const option_info& info, const auto& /*member*/) { found |= info.name == option; },
                  all);
  return found;
}

rowmill_summed_repeat described(summed_repeat summed) {
  return summed ? rowmill_summed_repeat{1, summed.row, summed.column} : rowmill_summed_repeat{};
}

}  // namespace

type_id type_of(rowmill_type type) {
  if (type < ROWMILL_TYPE_NONE || type > ROWMILL_TYPE_C128) {
    detail::fail(error_kind::invalid_type, "there is no type number ", type);
  }
  return static_cast<type_id>(type);
}

any_scalar factor_of(const rowmill_scalar& scalar, const char* name, const any_scalar& if_left_out) {
  return scalar_of(scalar, name).value_or(if_left_out);
}

any_mutable_dense_view dense_of(const rowmill_dense* given, const char* name) {
  const rowmill_dense from = read_struct(given, name);
  const bool is_packed = from.row_stride == 0 && from.column_stride == 0;
  return {.rows = from.rows,
          .cols = from.cols,
          .values = from.values,
          .row_stride = is_packed ? from.cols : from.row_stride,
          .column_stride = is_packed ? 1 : from.column_stride,
          .value_type = type_of(from.value_type),
          .memory = memory_of(from.memory)};
}

rowmill_csr described(const any_csr_view& matrix) {
  return {.struct_size = sizeof(rowmill_csr),
          .rows = matrix.rows,
          .cols = matrix.cols,
          .nnz = matrix.nnz,
          .offsets = matrix.offsets,
          .columns = matrix.columns,
          .values = matrix.values,
          .offset_type = static_cast<rowmill_type>(matrix.offset_type),
          .column_type = static_cast<rowmill_type>(matrix.column_type),
          .value_type = static_cast<rowmill_type>(matrix.value_type),
          .memory = static_cast<rowmill_memory>(matrix.memory),
          .known = static_cast<rowmill_structure>(matrix.known),
          .reserved = 0,
          .block_height = 0,
          .block_width = 0,
          .summed = described(matrix.summed),
          .prepared = nullptr,
          .base = 0,
          .column_major = 0};
}

rowmill_csr described(const any_bsr_view& matrix) {
  rowmill_csr view = described(matrix.graph);
  view.values = matrix.values;
  view.value_type = static_cast<rowmill_type>(matrix.value_type);
  view.block_height = matrix.block_height;
  view.block_width = matrix.block_width;
  view.summed = described(matrix.summed);
  return view;
}

rowmill_csr described(const rowmill_matrix& matrix) {
  return std::visit([](const auto& held) { return described(held.view()); }, matrix.held);
}

rowmill_product_size described(const product_size& size) {
  return {sizeof(rowmill_product_size), size.rows, size.cols, size.nnz, size.products, size.bytes,
          size.upper_bound ? 1 : 0};
}

bool has_blocks(const rowmill_csr* given, const char* name) {
  const rowmill_csr from = read_optional(given, name);
  return from.block_height != 0 || from.block_width != 0;
}

any_csr_view arguments::matrix(const rowmill_csr* given, const char* name) {
  if (has_blocks(given, name)) {
    detail::fail(error_kind::invalid_argument, name,
                 " has blocks, but this call needs it in CSR: convert it first");
  }
  return blocks(given, name).graph;
}

any_bsr_view arguments::blocks(const rowmill_csr* given, const char* name) {
  const rowmill_csr from = read_struct(given, name);
  if (from.reserved != 0) {
    detail::fail(error_kind::invalid_argument, "the reserved field of ", name, " is not zero");
  }
  any_csr_view view{.rows = from.rows,
                    .cols = from.cols,
                    .nnz = from.nnz,
                    .offsets = from.offsets,
                    .columns = from.columns,
                    .values = from.values,
                    .offset_type = type_of(from.offset_type),
                    .column_type = type_of(from.column_type),
                    .value_type = type_of(from.value_type),
                    .memory = memory_of(from.memory),
                    .known = numbered(from.known, structure::sorted, "structure")};
  if (from.summed.found != 0) view.summed = {from.summed.row, from.summed.column};
  if (from.prepared != nullptr) view.cache = from.prepared->held.view().cache;
  array_layout layout{from.base, from.column_major != 0 && reads_ == reading::all};
  if (view.offsets == nullptr && view.nnz == 0 && view.rows >= 0 && view.rows < INT64_MAX) {
    const any_executor owner = owner_of(view.memory);
    if (layout.base == 1) layout.base = 0;
    const buffer& zeros = zero_offsets_.emplace_back(owner, view.rows + 1, size_of(view.offset_type));
    zero_bytes(owner, zeros.data(), zeros.bytes());
    view.offsets = zeros.data();
  }
  const any_bsr_view arrays =
      has_blocks(given, name)
          ? any_bsr_view{view, from.block_height, from.block_width, view.values, view.value_type, view.summed}
          : as_bsr(view);
  return layout.base == 0 && !layout.column_major ? arrays : imported(from, arrays, layout, name);
}

/// A matrix that a call takes twice is copied once.
any_bsr_view arguments::imported(const rowmill_csr& from, const any_bsr_view& arrays, array_layout layout,
                                 const char* name) {
  for (const copied_operand& earlier : imports_) {
    if (std::memcmp(&earlier.given, &from, sizeof from) == 0) return earlier.copy.blocks();
  }
  try {
    imports_.push_back({from, arrays, name, {owner_of(arrays.graph.memory), arrays, layout}});
    return imports_.back().copy.blocks();
  } catch (const error& failure) {
    detail::fail(failure.kind(), detail::operand_field(name), ": ", failure);
  }
}

void arguments::require_apart(const output_csr& c, const result_shape& shape) const {
  for (const auto& [given, arrays, name, copy] : imports_) {
    any_csr_view entries = arrays.graph;
    entries.values = arrays.values;
    entries.value_type = arrays.value_type;
    detail::require_apart(c, shape, entries, arrays.block_height * arrays.block_width, name);
  }
}

multiply_options arguments::options(const rowmill_multiply_options* given) {
  const rowmill_multiply_options from = read_optional(given, "the options");
  multiply_options result;
  const auto translate = [&]<class Member>(const option_info& info, Member& member, const auto& field) {
    constexpr option_type type = option_type_of<Member>;
    if constexpr (type == option_type::choice) {
      member = choice_of<Member>(field, info.name);
    } else if constexpr (type == option_type::scalar) {
      if (const auto scalar = scalar_of(field, info.name)) member = *scalar;
    } else if constexpr (type == option_type::matrix) {
      if (field != nullptr) member = matrix(field, info.operand.data());
    } else if constexpr (type == option_type::callback) {
      if (field != nullptr)
        member = [field, context = from.progress_context](double done) { return field(context, done) != 0; };
    } else if (field != 0) {
      member = static_cast<Member>(field);
    }
  };
  for_each_option(translate, result, from);
  return result;
}

bsr_multiply_options arguments::block_options(const rowmill_multiply_options* given) {
  rowmill_multiply_options from = read_optional(given, "the options");
  from.struct_size = sizeof from;
  const rowmill_csr* add = std::exchange(from.add, nullptr);
  const multiply_options general = options(&from);
  for_each_option(
      [](const option_info& info, const auto& member) {
        if (!is_option_set(member) || blocks_take(info.name)) return;
        detail::fail(error_kind::invalid_argument, "a product of blocks cannot take ",
                     detail::option_field(info.name), ": convert its factors to CSR first");
      },
      general);
  return detail::block_options_of(general,
                                  add != nullptr ? optional_bsr_view{blocks(add, "D")} : std::nullopt);
}

}  // namespace rowmill::c

size_t rowmill_type_size(rowmill_type type) {
  return type <= ROWMILL_TYPE_C128 ? rowmill::size_of(static_cast<rowmill::type_id>(type)) : 0;
}

rowmill_scalar rowmill_integer(int64_t value) { return {ROWMILL_TYPE_I64, value, 0, 0}; }
rowmill_scalar rowmill_real(double value) { return {ROWMILL_TYPE_F64, 0, value, 0}; }
rowmill_scalar rowmill_complex(double real, double imag) { return {ROWMILL_TYPE_C128, 0, real, imag}; }
