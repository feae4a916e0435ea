// What stands behind the C interface's handles, and its arguments as C++ takes them.
#pragma once

#include <rowmill/rowmill.h>

#include <rowmill/sparse/bsr_multiply.hpp>
#include <rowmill/sparse/caller_arrays.hpp>
#include <rowmill/sparse/dense.hpp>
#include <rowmill/sparse/prepared_matrix.hpp>

#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "c/structs.hpp"

struct rowmill_executor {
  rowmill::any_executor held;
};

struct rowmill_matrix {
  std::variant<rowmill::any_csr, rowmill::any_bsr> held;
};

struct rowmill_prepared_matrix {
  rowmill::any_prepared_matrix held;
};

namespace rowmill::c {

inline const any_executor& executor_of(const rowmill_executor* executor) {
  return required(executor, "the executor").held;
}

/// One of the enumerations that C numbers as C++ does, from 0 to `last`.
template <class Enum>
Enum numbered(std::int32_t number, Enum last, std::string_view name) {
  if (number < 0 || number > static_cast<std::int32_t>(last)) {
    detail::fail(error_kind::invalid_argument, "there is no ", name, " number ", number);
  }
  return static_cast<Enum>(number);
}

template <class Enum>
Enum choice_of(std::int32_t number, std::string_view option) {
  return numbered(number, static_cast<Enum>(choices_of<Enum>.size() - 1), option);
}

type_id type_of(rowmill_type type);
inline memory_kind memory_of(rowmill_memory memory) {
  return numbered(memory, memory_kind::device, "memory");
}
inline repeats_kind repeats_of(rowmill_repeats repeats) {
  return choice_of<repeats_kind>(repeats, "repeats");
}

/// α or β.
any_scalar factor_of(const rowmill_scalar& scalar, const char* name, const any_scalar& if_left_out = 1);

any_mutable_dense_view dense_of(const rowmill_dense* given, const char* name);

/// A result that has no arrays yet, and the arrays that the caller has then given it.
rowmill_csr described(const result_shape& shape, bool with_blocks, memory_kind memory);
output_csr output_of(const rowmill_csr* given, const result_shape& shape);

rowmill_csr described(const any_csr_view& matrix);
rowmill_csr described(const any_bsr_view& matrix);
rowmill_csr described(const rowmill_matrix& matrix);
rowmill_product_size described(const product_size& size);

/// False for null.
bool has_blocks(const rowmill_csr* given, const char* name);

/// A and B; or R, A and P, where R may be null.
struct factors {
  const rowmill_csr* a;
  const rowmill_csr* b;
  bool is_triple = false;
  const rowmill_csr* r = nullptr;

  [[nodiscard]] const char* b_name() const { return is_triple ? "P" : "B"; }
};

/// The same as `any_csr_view`s or as `any_bsr_view`s.
template <class View>
struct factor_views {
  std::optional<View> r;
  View a;
  View b;
};

/// Translates the arguments of one call, and owns what they lack for as long as it lasts.
class arguments {
 public:
  enum class reading { all, patterns };

  explicit arguments(const any_executor& exec, reading what = reading::all) : exec_{exec}, reads_{what} {}

  /// Refuses blocks.
  any_csr_view matrix(const rowmill_csr* given, const char* name);

  /// Takes CSR as blocks of 1 x 1.
  any_bsr_view blocks(const rowmill_csr* given, const char* name);

  template <class View>
  View view(const rowmill_csr* given, const char* name) {
    if constexpr (std::is_same_v<View, any_bsr_view>) {
      return blocks(given, name);
    } else {
      return matrix(given, name);
    }
  }

  template <class View>
  factor_views<View> views(const factors& given) {
    return {given.r != nullptr ? std::optional{view<View>(given.r, "R")} : std::nullopt,
            view<View>(given.a, "A"), view<View>(given.b, given.b_name())};
  }

  multiply_options options(const rowmill_multiply_options* given);

  /// Refuses the options that break blocks up.
  bsr_multiply_options block_options(const rowmill_multiply_options* given);

  /// Calls `work(views, options)`: for blocks if a factor has them, and otherwise for CSR.
  template <class Work>
  auto in_their_format(const factors& given, const rowmill_multiply_options* requested, Work work) {
    if (has_blocks(given.r, "R") || has_blocks(given.a, "A") || has_blocks(given.b, given.b_name()))
      return work(views<any_bsr_view>(given), block_options(requested));
    return work(views<any_csr_view>(given), options(requested));
  }

  /// Refuses a result that overlaps the arrays of an operand that was copied, which a product does not see.
  void require_apart(const output_csr& c, const result_shape& shape) const;

 private:
  struct copied_operand {
    rowmill_csr given;
    any_bsr_view arrays;
    const char* name;
    imported_matrix copy;
  };

  [[nodiscard]] any_executor owner_of(memory_kind memory) const {
    return memory == exec_.memory() ? exec_ : cpu_executor{};
  }

  any_bsr_view imported(const rowmill_csr& from, const any_bsr_view& arrays, array_layout layout,
                        const char* name);

  const any_executor& exec_;
  reading reads_;
  std::vector<buffer> zero_offsets_;
  std::vector<copied_operand> imports_;
};

}  // namespace rowmill::c
