// rowmill for C99, and for languages that call C. docs/c.md is its manual, and docs/contract.md says what a
// product promises.
//
// - A call that can fail returns a status. After a failure, `rowmill_last_error` names the cause, and a
//   handle that was to be made is null.
// - A struct that may grow begins with `struct_size`, which its maker sets, whether it goes in or comes back.
//   Zero in any other field is the default: `rowmill_multiply_options o = {.struct_size = sizeof o};`.
//   A null pointer to options takes all defaults.
// - An array with no elements may be null. Destroying null does nothing.
// - Handles may be destroyed in any order. An executor or a matrix, prepared or not, may be read by many
//   threads at once, and a plan runs one call at a time.
#ifndef ROWMILL_ROWMILL_H
#define ROWMILL_ROWMILL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(readability-identifier-naming)

typedef int32_t rowmill_status;
enum {
  ROWMILL_OK = 0,
  ROWMILL_INVALID_ARGUMENT = 1,    ///< Shapes that do not match, or options that have no meaning.
  ROWMILL_INVALID_MATRIX = 2,      ///< Broken structure: a column out of range, falling offsets.
  ROWMILL_INVALID_TYPE = 3,        ///< A type that the call does not take, or types that do not match.
  ROWMILL_OUT_OF_MEMORY = 4,       ///< The memory, or the limit set on it, is too small.
  ROWMILL_OVERFLOW = 5,            ///< A size or a value does not fit its type.
  ROWMILL_DEVICE_UNAVAILABLE = 6,  ///< This build or this machine cannot run what was asked for.
  ROWMILL_DEVICE_FAILURE = 7,      ///< A CUDA call failed.
  ROWMILL_CANCELLED = 8,           ///< A callback asked to stop.
  ROWMILL_INTERNAL_ERROR = 9       ///< Anything else.
};

typedef int32_t rowmill_type;
enum {
  ROWMILL_TYPE_NONE = 0,  ///< The values of a graph, which has none.
  ROWMILL_TYPE_I32 = 1,   ///< For indices alone.
  ROWMILL_TYPE_I64 = 2,
  ROWMILL_TYPE_F32 = 3,
  ROWMILL_TYPE_F64 = 4,
  ROWMILL_TYPE_C64 = 5,  ///< Two floats, the real part first.
  ROWMILL_TYPE_C128 = 6  ///< Two doubles.
};

typedef int32_t rowmill_memory;
enum { ROWMILL_MEMORY_HOST = 0, ROWMILL_MEMORY_DEVICE = 1 };

typedef int32_t rowmill_device;
enum {
  ROWMILL_DEVICE_CPU = 0,
  ROWMILL_DEVICE_CUDA = 1,
  ROWMILL_DEVICE_AUTO = 2  ///< The GPU if it can be used, or else the CPU.
};

/// The CPU's vector instructions. Every level gives the same bits.
typedef int32_t rowmill_vectors;
enum {
  ROWMILL_VECTORS_AUTO = 0,
  ROWMILL_VECTORS_BASELINE = 1,
  ROWMILL_VECTORS_AVX2 = 2,
  ROWMILL_VECTORS_AVX512 = 3
};

/// What the caller vouches for. If it is not true, results are undefined.
typedef int32_t rowmill_structure;
enum {
  ROWMILL_STRUCTURE_UNCHECKED = 0,  ///< Nothing: every call checks the pattern first.
  ROWMILL_STRUCTURE_VALID = 1,      ///< Offsets rise from 0 to `nnz`, and columns are in range.
  ROWMILL_STRUCTURE_SORTED = 2      ///< Valid, and each row's columns rise strictly.
};

typedef int32_t rowmill_semiring;
enum {
  ROWMILL_SEMIRING_PLUS_TIMES = 0,
  ROWMILL_SEMIRING_MIN_PLUS = 1,
  ROWMILL_SEMIRING_MAX_TIMES = 2,
  ROWMILL_SEMIRING_PLUS_PAIR = 3,  ///< Counts each entry's terms, as I64.
  ROWMILL_SEMIRING_PATTERN = 4,    ///< Gives a graph.
  ROWMILL_SEMIRING_PLUS_PLUS = 5,
  ROWMILL_SEMIRING_PLUS_MIN = 6,
  ROWMILL_SEMIRING_PLUS_MAX = 7,
  ROWMILL_SEMIRING_PLUS_FIRST = 8,
  ROWMILL_SEMIRING_PLUS_SECOND = 9,
  ROWMILL_SEMIRING_MIN_TIMES = 10,
  ROWMILL_SEMIRING_MIN_MIN = 11,
  ROWMILL_SEMIRING_MIN_MAX = 12,
  ROWMILL_SEMIRING_MIN_FIRST = 13,
  ROWMILL_SEMIRING_MIN_SECOND = 14,
  ROWMILL_SEMIRING_MIN_PAIR = 15,
  ROWMILL_SEMIRING_MAX_PLUS = 16,
  ROWMILL_SEMIRING_MAX_MIN = 17,
  ROWMILL_SEMIRING_MAX_MAX = 18,
  ROWMILL_SEMIRING_MAX_FIRST = 19,
  ROWMILL_SEMIRING_MAX_SECOND = 20,
  ROWMILL_SEMIRING_MAX_PAIR = 21
};

typedef int32_t rowmill_triangle;
enum { ROWMILL_TRIANGLE_BOTH = 0, ROWMILL_TRIANGLE_UPPER = 1, ROWMILL_TRIANGLE_LOWER = 2 };

typedef int32_t rowmill_score;
enum {
  ROWMILL_SCORE_DOT = 0,
  ROWMILL_SCORE_COSINE = 1,
  ROWMILL_SCORE_JACCARD = 2,
  ROWMILL_SCORE_PEARSON = 3,
  ROWMILL_SCORE_DICE = 4,
  ROWMILL_SCORE_TVERSKY = 5
};

typedef int32_t rowmill_measure;
enum { ROWMILL_MEASURE_NONE = 0, ROWMILL_MEASURE_MAX = 1, ROWMILL_MEASURE_SUM = 2 };

typedef int32_t rowmill_axis;
enum { ROWMILL_AXIS_ROW = 0, ROWMILL_AXIS_COLUMN = 1 };

/// How the values that a matrix repeats at one position become one.
typedef int32_t rowmill_repeats;
enum {
  ROWMILL_REPEATS_UNSPECIFIED = 0,  ///< They are summed, but min-plus and max-times refuse such a matrix.
  ROWMILL_REPEATS_SUM = 1,
  ROWMILL_REPEATS_MIN = 2,
  ROWMILL_REPEATS_MAX = 3
};

/// What is done to a dense operand as it is read.
typedef int32_t rowmill_op;
enum { ROWMILL_OP_NONE = 0, ROWMILL_OP_TRANSPOSE = 1, ROWMILL_OP_CONJUGATE_TRANSPOSE = 2 };

// NOLINTEND(readability-identifier-naming)

// ---- The library and the machine ----

/// "major.minor.patch".
const char* rowmill_version(void);

/// The message of this thread's last failed call, or "". It lasts until the thread's next failure.
const char* rowmill_last_error(void);

/// Words of that message that name something, for a binding that spells it its own way. The texts last as
/// long as the message, and are "" where they do not apply.
typedef struct rowmill_error_field {
  size_t struct_size;
  size_t begin;  ///< In bytes.
  size_t size;
  const char* option;   ///< The option's field, such as "top_k".
  const char* choice;   ///< Such as "min_plus", if the words name a value of that option.
  const char* operand;  ///< "A", "B", "R", "P", "D" or "the mask".
} rowmill_error_field;

/// Describes those words in their order, from position 0. Returns 0 if there are no more, and otherwise 1.
int rowmill_last_error_field(int32_t position, rowmill_error_field* field);

/// For a binding whose language copies handles unseen, as Fortran does. It keeps a token beside each handle,
/// and destroys the two together; a copy whose token is not live is then stale. No token is 0, or comes
/// twice.
rowmill_status rowmill_token_create(int64_t* token);
int rowmill_token_is_live(int64_t token);
void rowmill_token_destroy(int64_t token);

/// The constant's name, such as "ROWMILL_OVERFLOW".
const char* rowmill_status_name(rowmill_status status);

/// The bytes in one element; 0 for `ROWMILL_TYPE_NONE`, and for a number that is no type.
size_t rowmill_type_size(rowmill_type type);

typedef struct rowmill_device_info {
  size_t struct_size;
  const char* name;  ///< Lasts as long as the library is loaded.
  rowmill_device device;
  int32_t index;               ///< CUDA's number for a GPU.
  int32_t threads;             ///< What the CPU uses by default; 0 for a GPU.
  int32_t compute_capability;  ///< 90 for 9.0; 0 for the CPU.
  size_t memory_bytes;         ///< A GPU's; 0 for the CPU.
} rowmill_device_info;

/// The list of what this build can run on: the CPU at position 0, then each usable GPU.
rowmill_status rowmill_device_count(int32_t* count);
rowmill_status rowmill_device_describe(int32_t position, rowmill_device_info* info);

/// Why the list has no GPU, or "" if it has one.
const char* rowmill_no_gpu_reason(void);

// ---- Executors: where work runs, and where its memory comes from ----

/// The caller's source of memory: host memory for the CPU, device memory for a GPU. Its functions may be
/// called from any thread, and from several at once. `stream` is the executor's.
typedef struct rowmill_allocator {
  size_t struct_size;
  void* context;

  /// Returns `bytes` (never 0) aligned to 16 or more, or null if there is not enough.
  void* (*allocate)(void* context, size_t bytes, void* stream);

  /// Work that is queued on `stream` may still be using the block.
  void (*deallocate)(void* context, void* data, size_t bytes, void* stream);

  /// Optional: how many more bytes could be allocated now.
  size_t (*available)(void* context);

  /// Optional: called once, when the executor and all that was made with it are destroyed. It is not called
  /// if `rowmill_executor_create` fails.
  void (*release)(void* context);
} rowmill_allocator;

typedef struct rowmill_executor_options {
  size_t struct_size;
  rowmill_device device;
  int32_t index;    ///< Which GPU.
  int32_t threads;  ///< For the CPU; 0 takes the cores that the caller may use.
  rowmill_vectors vectors;

  /// A `cudaStream_t`, for `ROWMILL_DEVICE_CUDA`. It must outlast all that is made with the executor.
  void* stream;

  /// It is copied. Not for `ROWMILL_DEVICE_AUTO`, which leaves the kind of memory open.
  const rowmill_allocator* allocator;
} rowmill_executor_options;

/// Calls on a GPU's executor are ordered on its stream, and may return before the GPU is done.
typedef struct rowmill_executor rowmill_executor;

rowmill_status rowmill_executor_create(const rowmill_executor_options* options, rowmill_executor** executor);
void rowmill_executor_destroy(rowmill_executor* executor);

/// Where its operands and results lie. Host memory for null.
rowmill_memory rowmill_executor_memory(const rowmill_executor* executor);

/// Waits until all of its work is done.
rowmill_status rowmill_fence(const rowmill_executor* executor);

/// Hands memory that the default pool has kept back to the system.
rowmill_status rowmill_trim(const rowmill_executor* executor);

/// Uninitialised bytes in the executor's memory, aligned to 16 or more. No bytes give null.
rowmill_status rowmill_allocate(const rowmill_executor* executor, size_t bytes, void** data);

/// Takes a block back, given the executor and the size that it was allocated with.
rowmill_status rowmill_deallocate(const rowmill_executor* executor, void* data, size_t bytes);

/// Copies between places that do not overlap; a GPU's executor reaches the host too. When it returns, a
/// source on the host may be changed and a destination on the host may be read.
rowmill_status rowmill_copy(const rowmill_executor* executor, void* to, rowmill_memory to_memory,
                            const void* from, rowmill_memory from_memory, size_t bytes);

/// Sets bytes in the executor's memory to zero.
rowmill_status rowmill_zero(const rowmill_executor* executor, void* data, size_t bytes);

// ---- Matrices ----

/// A checked and sorted matrix that never changes, and keeps what products derive from it: its transpose, and
/// the norms for a score. With it as B, a product reads only the rows that A names.
typedef struct rowmill_prepared_matrix rowmill_prepared_matrix;

/// An entry whose repeats were summed under `ROWMILL_REPEATS_UNSPECIFIED`. Copies and conversions pass it on.
typedef struct rowmill_summed_repeat {
  int64_t found;  ///< 0 if there is none.
  int64_t row;
  int64_t column;
} rowmill_summed_repeat;

/// Borrowed CSR arrays: `rows + 1` offsets, and `nnz` columns and values. Rows may be unsorted and may repeat
/// a column. A matrix with no entries may have null offsets.
///
/// With a size of blocks it is block CSR (BSR): `rows`, `cols` and `nnz` count blocks, and each entry has
/// `block_height * block_width` values, row by row unless they are `column_major`.
typedef struct rowmill_csr {
  size_t struct_size;
  int64_t rows;
  int64_t cols;
  int64_t nnz;
  const void* offsets;
  const void* columns;
  const void* values;
  rowmill_type offset_type;  ///< I32 or I64.
  rowmill_type column_type;  ///< I32 or I64.
  rowmill_type value_type;
  rowmill_memory memory;
  rowmill_structure known;
  int32_t reserved;  ///< Zero.

  int64_t block_height;  ///< Both are 0 for plain CSR.
  int64_t block_width;

  /// The calls that describe a handle's arrays set these two.
  rowmill_summed_repeat summed;
  const rowmill_prepared_matrix* prepared;

  /// A call that reads the matrix copies its indices if their base is 1, and its values if they are
  /// column-major; no memory limit covers that. The matrices that handles own have 0 in both.
  int32_t base;          ///< 0 or 1: the first offset, and the first column's index.
  int32_t column_major;  ///< Within each block.
} rowmill_csr;

/// Checks a pattern in the executor's memory, whatever its `known` says. `found` may be null.
rowmill_status rowmill_check(const rowmill_executor* executor, const rowmill_csr* matrix,
                             rowmill_structure* found);

/// Copies the offsets of a matrix in the executor's memory into `rows + 1` elements of either index type, in
/// either memory, with base 0. An offset that does not fit is an error.
rowmill_status rowmill_copy_offsets(const rowmill_executor* executor, const rowmill_csr* matrix, void* to,
                                    rowmill_type to_type, rowmill_memory to_memory);

/// Owns a checked matrix, in CSR or in blocks, with I64 offsets. Its values may change; its pattern may not.
typedef struct rowmill_matrix rowmill_matrix;

/// Copies arrays from the host, or from the executor's memory, into the executor's memory.
rowmill_status rowmill_matrix_copy_to(const rowmill_executor* executor, const rowmill_csr* from,
                                      rowmill_matrix** matrix);

/// Copies arrays from the executor's memory to the host.
rowmill_status rowmill_matrix_copy_to_host(const rowmill_executor* executor, const rowmill_csr* from,
                                           rowmill_matrix** matrix);
void rowmill_matrix_destroy(rowmill_matrix* matrix);

/// Describes its arrays, which last as long as it does.
rowmill_status rowmill_matrix_view(const rowmill_matrix* matrix, rowmill_csr* view);

/// Its values, to be written. Null if there are none.
void* rowmill_matrix_values(rowmill_matrix* matrix);

/// A sorted copy of a CSR matrix in the executor's memory, with each block in which it has an entry, and 0 in
/// the rest of such a block. The blocks' size must divide the matrix's.
rowmill_status rowmill_matrix_to_bsr(const rowmill_executor* executor, const rowmill_csr* from,
                                     int64_t block_height, int64_t block_width, rowmill_matrix** matrix);

/// A sorted CSR copy of a matrix with values in the executor's memory. It stores the zeros of blocks too.
rowmill_status rowmill_matrix_to_csr(const rowmill_executor* executor, const rowmill_csr* from,
                                     rowmill_repeats repeats, rowmill_matrix** matrix);

/// Copies a CSR matrix from the host or from the executor's memory, and waits until that is done. What it
/// keeps later comes from this executor's memory too, and no call's memory limit covers it.
rowmill_status rowmill_prepared_matrix_create(const rowmill_executor* executor, const rowmill_csr* from,
                                              rowmill_repeats repeats, rowmill_prepared_matrix** matrix);
void rowmill_prepared_matrix_destroy(rowmill_prepared_matrix* matrix);

/// Describes it, for any call that reads a matrix. The view lasts as long as it does.
rowmill_status rowmill_prepared_matrix_view(const rowmill_prepared_matrix* matrix, rowmill_csr* view);

/// The matrix and all that is kept with it so far.
rowmill_status rowmill_prepared_matrix_bytes(const rowmill_prepared_matrix* matrix, size_t* bytes);

// ---- Products ----

/// A number, which the call that takes it gives a type. Make one with the three functions below.
typedef struct rowmill_scalar {
  rowmill_type type;  ///< I64, F64 or C128; NONE, with all else zero, leaves an option out.
  int64_t integer;
  double real;
  double imag;
} rowmill_scalar;

rowmill_scalar rowmill_integer(int64_t value);
rowmill_scalar rowmill_real(double value);
rowmill_scalar rowmill_complex(double real, double imag);

/// C = alpha * op(A) * op(B) + beta * D, thinned. A flag is on if it is not zero.
typedef struct rowmill_multiply_options {
  size_t struct_size;
  int32_t transpose_a;
  int32_t transpose_b;
  int32_t conjugate_a;
  int32_t conjugate_b;
  rowmill_scalar alpha;     ///< 1 if left out.
  rowmill_scalar beta;      ///< 1 if left out.
  const rowmill_csr* add;   ///< D. It always adds its pattern; a beta of 0 skips its values.
  const rowmill_csr* mask;  ///< Keeps the entries where it stores one; or, if complemented, the others.
  int32_t complement_mask;
  rowmill_semiring semiring;
  int32_t drop_diagonal;
  int32_t drop_zeros;
  rowmill_scalar threshold;  ///< Keeps the values that are greater.
  int64_t top_k;             ///< Keeps each row's k largest values; 0 keeps all.
  size_t memory_limit;       ///< The most bytes to hold besides operands and result; 0 for no limit.

  /// Called on the caller's thread with the share of the work that is done, from 0 to 1. Returning 0 stops
  /// the product with `ROWMILL_CANCELLED`.
  int (*progress)(void* context, double done);
  void* progress_context;

  rowmill_triangle triangle;    ///< Computes only that half, with the diagonal.
  rowmill_score score;          ///< Of a row of op(A) and a column of op(B). Not with alpha or D's values.
  rowmill_measure relative_to;  ///< Multiplies the threshold by this measure of each row, or column.
  rowmill_axis per;             ///< What top-k and a relative threshold go by.

  rowmill_repeats repeats;  ///< For the operands' repeats.
  int32_t smallest;         ///< Top-k keeps the least values.

  rowmill_scalar shrink;         ///< Is added to the divisor of a score.
  rowmill_scalar tversky_alpha;  ///< The weight of what the row has alone; 1 if left out.
  rowmill_scalar tversky_beta;   ///< Likewise for the column.
} rowmill_multiply_options;

typedef struct rowmill_product_size {
  size_t struct_size;
  int64_t rows;
  int64_t cols;
  int64_t nnz;
  int64_t products;     ///< The terms of all of op(A) * op(B), even those that a mask skips.
  size_t bytes;         ///< Of the result's three arrays.
  int64_t upper_bound;  ///< 1 if `nnz` and `bytes` may be less: an estimate cannot see values.
} rowmill_product_size;

/// The product, with sorted rows. All matrices lie in the executor's memory. The result's columns are I64 if
/// A's or B's are, or if their number needs it. An integer that does not fit is `ROWMILL_OVERFLOW`. Here and
/// below, `size` may be null.
///
/// If a factor has blocks, the result has blocks as high as op(A)'s and as wide as op(B)'s, and so must D.
/// Such a product takes transposes, conjugates, alpha, beta, D, a memory limit and progress. `size` counts
/// numbers. The same goes for `rowmill_triple_product`, `rowmill_estimate` and plans; the other products take
/// CSR alone.
rowmill_status rowmill_multiply(const rowmill_executor* executor, const rowmill_csr* a, const rowmill_csr* b,
                                const rowmill_multiply_options* options, rowmill_matrix** c,
                                rowmill_product_size* size);

/// Takes the result's rows from `first_row` on, as a matrix of their own in the executor's memory, which
/// lasts until it returns. Returning 0 stops the product with `ROWMILL_CANCELLED`.
typedef int (*rowmill_block_receiver)(void* context, int64_t first_row, const rowmill_csr* block);

/// Hands the product over in blocks of rows, from the top. A memory limit covers the blocks too.
rowmill_status rowmill_multiply_in_blocks(const rowmill_executor* executor, const rowmill_csr* a,
                                          const rowmill_csr* b, const rowmill_multiply_options* options,
                                          rowmill_block_receiver receive, void* context,
                                          rowmill_product_size* size);

/// R * (A * P). A null `r` stands for the transpose of P. docs/plans.md says which options it takes.
rowmill_status rowmill_triple_product(const rowmill_executor* executor, const rowmill_csr* r,
                                      const rowmill_csr* a, const rowmill_csr* p,
                                      const rowmill_multiply_options* options, rowmill_matrix** c,
                                      rowmill_product_size* size);
rowmill_status rowmill_triple_product_in_blocks(const rowmill_executor* executor, const rowmill_csr* r,
                                                const rowmill_csr* a, const rowmill_csr* p,
                                                const rowmill_multiply_options* options,
                                                rowmill_block_receiver receive, void* context,
                                                rowmill_product_size* size);

/// The size of what `rowmill_multiply` would give, without forming it.
rowmill_status rowmill_estimate(const rowmill_executor* executor, const rowmill_csr* a, const rowmill_csr* b,
                                const rowmill_multiply_options* options, rowmill_product_size* size);

/// The caller's arrays for each row's k best entries: `rows * k` elements each, row by row.
typedef struct rowmill_ranking {
  size_t struct_size;
  int64_t rows;  ///< The product's.
  int64_t k;
  int64_t* indices;
  void* scores;
  rowmill_type score_type;  ///< That of the product's values.
  rowmill_memory memory;    ///< The host's or the executor's.
} rowmill_ranking;

/// Writes the columns and values of the product with the option `top_k`, best first: of equal values the
/// lower column, and NaN last. A row with fewer than k is padded with the index -1, and -INFINITY or
/// INT64_MIN; under `smallest`, INFINITY or INT64_MAX. It takes the other options, but goes by row alone.
rowmill_status rowmill_top_k(const rowmill_executor* executor, const rowmill_csr* a, const rowmill_csr* b,
                             const rowmill_multiply_options* options, const rowmill_ranking* best);

/// A borrowed dense matrix. Element (i, j) is `values[i * row_stride + j * column_stride]`; if both strides
/// are 0, it is `values[i * cols + j]`.
typedef struct rowmill_dense {
  size_t struct_size;
  int64_t rows;
  int64_t cols;
  void* values;
  int64_t row_stride;
  int64_t column_stride;
  rowmill_type value_type;
  rowmill_memory memory;
} rowmill_dense;

/// Sets every element of `c`, which has the product's shape and value type, and lies in the executor's
/// memory. Overlapping an operand's values is an error. Where the sparse product has no entry it writes the
/// semiring's zero, or the pair's score. The semiring pattern gives I64 ones.
rowmill_status rowmill_multiply_dense(const rowmill_executor* executor, const rowmill_csr* a,
                                      const rowmill_csr* b, const rowmill_multiply_options* options,
                                      const rowmill_dense* c, rowmill_product_size* size);

/// Takes the dense result's rows from `first_row` on, contiguous in the executor's memory. They may be read
/// until it returns. Returning 0 stops the product with `ROWMILL_CANCELLED`.
typedef int (*rowmill_dense_receiver)(void* context, int64_t first_row, const rowmill_dense* block);

/// Hands the dense result over in blocks of rows, from the top. A memory limit covers the blocks too.
rowmill_status rowmill_multiply_dense_in_blocks(const rowmill_executor* executor, const rowmill_csr* a,
                                                const rowmill_csr* b, const rowmill_multiply_options* options,
                                                rowmill_dense_receiver receive, void* context,
                                                rowmill_product_size* size);

// ---- The caller's arrays: count, allocate, fill ----

/// A product between its symbolic and its numeric phase. It borrows the operands' arrays, which must not
/// change until it is filled or destroyed, but not the structs that describe them.
typedef struct rowmill_counted rowmill_counted;

/// Counts what `rowmill_multiply` would give, exactly. It overwrites `c` with the result's sizes, value type
/// and memory, and null arrays. Its indices are I32, with base 0, if that holds them at either base.
rowmill_status rowmill_count(const rowmill_executor* executor, const rowmill_csr* a, const rowmill_csr* b,
                             const rowmill_multiply_options* options, rowmill_counted** counted,
                             rowmill_csr* c);

/// The same for `rowmill_triple_product`.
rowmill_status rowmill_count_triple(const rowmill_executor* executor, const rowmill_csr* r,
                                    const rowmill_csr* a, const rowmill_csr* p,
                                    const rowmill_multiply_options* options, rowmill_counted** counted,
                                    rowmill_csr* c);

/// Writes the result, with sorted rows, into the arrays that `c` points to, in the index types, base and
/// order of blocks that `c` then has. `c->nnz` is the room in the arrays, and becomes the number of
/// entries. They must not overlap an operand's. It can be called once, but again after it has refused `c`.
rowmill_status rowmill_fill(rowmill_counted* counted, rowmill_csr* c);
void rowmill_counted_destroy(rowmill_counted* counted);

// ---- Plans: the symbolic phase once, and the numeric phase many times ----

/// Owns copies of the patterns that it was made from, and runs on the executor that it was made with.
typedef struct rowmill_plan rowmill_plan;

/// Reads no values. Refuses options that look at values, and alpha and beta, which belong to a run.
rowmill_status rowmill_plan_create(const rowmill_executor* executor, const rowmill_csr* a,
                                   const rowmill_csr* b, rowmill_type value_type,
                                   const rowmill_multiply_options* options, rowmill_plan** plan);

/// The same for a triple product. A plan that is made with a null `r` runs with a null `r`.
rowmill_status rowmill_plan_create_triple(const rowmill_executor* executor, const rowmill_csr* r,
                                          const rowmill_csr* a, const rowmill_csr* p, rowmill_type value_type,
                                          const rowmill_multiply_options* options, rowmill_plan** plan);
void rowmill_plan_destroy(rowmill_plan* plan);

/// The result's size, and all that the plan holds of its executor's memory.
rowmill_status rowmill_plan_size(const rowmill_plan* plan, rowmill_product_size* size);
rowmill_status rowmill_plan_bytes(const rowmill_plan* plan, size_t* bytes);

/// A matrix with the result's pattern and zeros for values. It shares nothing with the plan.
rowmill_status rowmill_plan_make_result(const rowmill_plan* plan, rowmill_matrix** c);

/// For a result in the caller's arrays: describes it as `rowmill_count` does, and writes its offsets and
/// columns as `rowmill_fill` does. A run on bare values then writes its values.
rowmill_status rowmill_plan_describe_result(const rowmill_plan* plan, rowmill_csr* c);
rowmill_status rowmill_plan_fill_pattern(const rowmill_plan* plan, rowmill_csr* c);

typedef struct rowmill_run_options {
  size_t struct_size;
  rowmill_scalar alpha;    ///< 1 if left out.
  rowmill_scalar beta;     ///< 1 if left out.
  const rowmill_csr* add;  ///< D, if the plan was made with its pattern. A beta of 0 needs none.
} rowmill_run_options;

/// Writes the values that the product would have into `c`. Refuses any pattern that is not the plan's, and
/// ends with `rowmill_plan_check`.
rowmill_status rowmill_plan_run(rowmill_plan* plan, const rowmill_csr* a, const rowmill_csr* b,
                                rowmill_matrix* c, const rowmill_run_options* options);
rowmill_status rowmill_plan_run_triple(rowmill_plan* plan, const rowmill_csr* r, const rowmill_csr* a,
                                       const rowmill_csr* p, rowmill_matrix* c,
                                       const rowmill_run_options* options);

/// The same for bare values, of the plan's type and in its executor's memory; of `add`, too, it reads the
/// values alone. Counts are of numbers, not of blocks. It allocates nothing and does not wait for a GPU, so a
/// CUDA graph can capture it. An operand's blocks are column-major if they were when the plan was made, and
/// the result's are if any factor's were.
rowmill_status rowmill_plan_run_values(rowmill_plan* plan, const void* a, int64_t a_count, const void* b,
                                       int64_t b_count, void* c, int64_t c_count,
                                       const rowmill_run_options* options);
rowmill_status rowmill_plan_run_triple_values(rowmill_plan* plan, const void* r, int64_t r_count,
                                              const void* a, int64_t a_count, const void* p, int64_t p_count,
                                              void* c, int64_t c_count, const rowmill_run_options* options);

/// Returns `ROWMILL_OVERFLOW` if an integer did not fit in a run since the last check, which a GPU's run on
/// bare values cannot wait to learn. It waits only if the values are integers.
rowmill_status rowmill_plan_check(rowmill_plan* plan);

// ---- Batches of small dense matrices ----

/// Borrowed matrices of one shape. Element (i, j) of matrix b is
/// `values[b * batch_stride + i * row_stride + j * column_stride]`; if all three strides are 0, it is
/// `values[(b * rows + i) * cols + j]`. An operand whose `batch_stride` alone is 0 repeats one matrix.
typedef struct rowmill_batch {
  size_t struct_size;
  int64_t count;
  int64_t rows;
  int64_t cols;
  void* values;
  int64_t batch_stride;
  int64_t row_stride;
  int64_t column_stride;
  rowmill_type value_type;
  rowmill_memory memory;
} rowmill_batch;

/// C = alpha * op(A) * op(B) + beta * C for each matrix of the batch. A beta of 0 never reads C. C shares no
/// element with A or B. If they are left out, alpha is 1 and beta is 0.
rowmill_status rowmill_batched_gemm(const rowmill_executor* executor, rowmill_op op_a, rowmill_op op_b,
                                    rowmill_scalar alpha, const rowmill_batch* a, const rowmill_batch* b,
                                    rowmill_scalar beta, const rowmill_batch* c);

// ---- The block-tridiagonal line solver: see docs/line-solver.md ----

/// Lists of block rows, on the host: line i is `rows[offsets[i] - base]` up to `rows[offsets[i + 1] - base]`,
/// exclusive, in order along it. A row in no line is a line by itself.
typedef struct rowmill_lines {
  size_t struct_size;
  int64_t count;
  const void* offsets;
  const void* rows;
  rowmill_type index_type;  ///< I32 or I64, of both arrays.
  int32_t base;             ///< 0 or 1, of both.
} rowmill_lines;

/// Owns the factors of the lines and a copy of the rest of A, and runs one call at a time on its executor.
typedef struct rowmill_line_solver rowmill_line_solver;

/// Analyses and factors A, which is square and has square blocks, or none. Null lines mean block Jacobi. A
/// line that is singular to working precision is an error that names it, counting from 0.
rowmill_status rowmill_line_solver_create(const rowmill_executor* executor, const rowmill_csr* a,
                                          const rowmill_lines* lines, rowmill_line_solver** solver);
void rowmill_line_solver_destroy(rowmill_line_solver* solver);

/// Factors new values, of the same pattern, in place of the old.
rowmill_status rowmill_line_solver_factor(rowmill_line_solver* solver, const rowmill_csr* a);

typedef struct rowmill_sweep_options {
  size_t struct_size;
  int64_t sweeps;    ///< With a tolerance, the most. 0 takes 1.
  double omega;      ///< The damping. 0 takes 1.
  double tolerance;  ///< Stops once the norm has fallen to this share of its first value; 0 for none.

  /// Optional, on the host: room for `sweeps` norms of each right-hand side, sweep by sweep. Each is that of
  /// the preconditioned residual that its sweep started from.
  double* norms;

  int32_t zero_start;  ///< Starts from y = 0, and never reads what y held.
  int32_t reserved;    ///< Zero.
} rowmill_sweep_options;

typedef struct rowmill_sweep_report {
  size_t struct_size;
  int64_t sweeps;     ///< That were done.
  int64_t converged;  ///< 1 if a tolerance was given and met.
} rowmill_sweep_report;

/// Sweeps on A * y = x. x and y have a right-hand side in each column, and share no element. `report` may be
/// null.
rowmill_status rowmill_line_solver_apply(rowmill_line_solver* solver, const rowmill_dense* x,
                                         const rowmill_dense* y, const rowmill_sweep_options* options,
                                         rowmill_sweep_report* report);

#ifdef __cplusplus
}
#endif

#endif
