// Multiplies two matrices whose indices count from 1, into arrays that this program allocates.
#include <rowmill/rowmill.h>
#include <stdio.h>
#include <stdlib.h>

static void check(rowmill_status status) {
  if (status == ROWMILL_OK) return;
  fprintf(stderr, "%s\n", rowmill_last_error());
  exit(1);
}

int main(void) {
  rowmill_executor* executor = NULL;
  check(rowmill_executor_create(NULL, &executor));

  const int32_t a_offsets[] = {1, 3, 4};
  const int32_t a_columns[] = {1, 2, 2};
  const double a_values[] = {1, 2, 3};
  const rowmill_csr a = {.struct_size = sizeof a,
                         .rows = 2,
                         .cols = 2,
                         .nnz = 3,
                         .offsets = a_offsets,
                         .columns = a_columns,
                         .values = a_values,
                         .offset_type = ROWMILL_TYPE_I32,
                         .column_type = ROWMILL_TYPE_I32,
                         .value_type = ROWMILL_TYPE_F64,
                         .base = 1};

  rowmill_counted* counted = NULL;
  rowmill_csr c = {.struct_size = sizeof c};
  check(rowmill_count(executor, &a, &a, NULL, &counted, &c));
  int32_t* offsets = malloc((c.rows + 1) * sizeof *offsets);
  int32_t* columns = malloc(c.nnz * sizeof *columns);
  double* values = malloc(c.nnz * sizeof *values);
  c.offsets = offsets;
  c.columns = columns;
  c.values = values;
  c.offset_type = c.column_type = ROWMILL_TYPE_I32;
  c.base = 1;
  check(rowmill_fill(counted, &c));
  rowmill_counted_destroy(counted);

  for (int row = 1; row <= c.rows; ++row) {
    for (int at = offsets[row - 1] - 1; at < offsets[row] - 1; ++at)
      printf("%d %d %g\n", row, columns[at], values[at]);
  }
  free(offsets);
  free(columns);
  free(values);
  rowmill_executor_destroy(executor);
  return 0;
}
