// The host's side of every sparse operation: taking an operand in, and allocating a result.
#pragma once

#include <rowmill/sparse/any_csr.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sparse/number.hpp"
#include "sparse/raw_arrays.hpp"

namespace rowmill::sparse {

/// "a 3 x 4 matrix".
std::string describe(std::int64_t rows, std::int64_t cols);

/// "2.5" or "(1, -2)".
std::string describe(const number& value);

void require_counts(std::int64_t rows, std::int64_t cols, std::int64_t entries);
void require_index_type(type_id type, std::string_view what);
/// Accepts `none` too.
void require_value_type(type_id type);
/// Refuses a graph, and operands whose types differ.
void require_values(std::string_view action, type_id first, type_id second);
void require_memory(const any_executor& exec, memory_kind memory, std::string_view what);
/// Refuses a null or misaligned pointer to `count` elements.
void require_array(const void* data, std::int64_t count, type_id type, std::string_view what);

/// Refuses a matrix that is default-constructed or moved from. It comes before any error about a shape.
void require_assigned(const any_csr_view& matrix, std::string_view name = "the matrix");

/// Checks all that can be known without reading the arrays.
void require_description(const any_csr_view& matrix);

/// The matrix, known to be at least valid and to lie in the executor's memory.
any_csr_view checked(const any_executor& exec, const any_csr_view& matrix);

/// Refuses min and max of complex values, and of a matrix whose repeats are summed already. Returns what a
/// matrix that is made from it under `repeats` still remembers.
summed_repeat require_repeats(repeats_kind repeats, type_id value_type, summed_repeat summed = {});

/// Where some rows lie in the matrix that an error speaks of.
struct origin {
  std::int64_t first_row = 0;
  bool is_transposed = false;
};

/// Sorts the rows of valid arrays, and merges their repeats as `sort_rows` does, with no copy first.
any_csr sorted_in_place(const any_executor& exec, any_csr_arrays matrix, repeats_kind repeats,
                        origin rows = {});

/// A checked matrix with sorted rows: the one given if it has them, or else a copy.
class sorted_operand {
 public:
  sorted_operand(const any_executor& exec, const any_csr_view& matrix,
                 repeats_kind repeats = repeats_kind::unspecified);
  [[nodiscard]] const any_csr_view& view() const { return view_; }

 private:
  std::optional<any_csr> copy_;
  any_csr_view view_;
};

/// Uninitialised arrays, or an error that begins with `what` and gives their size.
any_csr_arrays allocate_csr(const any_executor& exec, std::string_view what, std::int64_t rows,
                            std::int64_t cols, std::int64_t nnz, type_id column_type, type_id value_type);

/// A copy, with int64 offsets, of a matrix in the executor's memory.
any_csr_arrays duplicate(const any_executor& exec, const any_csr_view& matrix);

using rowmill::column_type_for;

std::size_t entry_bytes(const any_csr_view& matrix);

/// Brings one index to the host, for a message.
std::int64_t fetch(const any_executor& exec, index_reader indices, std::int64_t position);

/// The row of an entry, in a matrix with valid offsets.
std::int64_t fetch_row(const any_executor& exec, const any_csr_view& matrix, std::int64_t entry);

/// "entry 7 (row 2, column 5)", of a matrix with valid offsets.
std::string describe_entry(const any_executor& exec, const any_csr_view& matrix, std::int64_t entry);

/// For an integer entry of `what`.
[[noreturn]] void fail_entry_overflow(const any_executor& exec, const any_csr_view& matrix,
                                      std::int64_t entry, std::string_view what);

}  // namespace rowmill::sparse
