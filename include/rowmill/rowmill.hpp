// The common case in one header: matrices, their products, plans and algebra. Link rowmill::rowmill.
//
// Files (io/, which needs rowmill::io), MPI (mpi/), batches (batched/), columns (columns/) and kernels of
// your own (parallel/) have headers of their own.
#pragma once

#include <rowmill/core/copy.hpp>
#include <rowmill/core/devices.hpp>
#include <rowmill/core/executor.hpp>
#include <rowmill/core/version.hpp>
#include <rowmill/sparse/add.hpp>
#include <rowmill/sparse/bsr_convert.hpp>
#include <rowmill/sparse/bsr_multiply.hpp>
#include <rowmill/sparse/bsr_plan.hpp>
#include <rowmill/sparse/check.hpp>
#include <rowmill/sparse/convert.hpp>
#include <rowmill/sparse/csr.hpp>
#include <rowmill/sparse/dense_operands.hpp>
#include <rowmill/sparse/elementwise.hpp>
#include <rowmill/sparse/multiply.hpp>
#include <rowmill/sparse/multiply_dense.hpp>
#include <rowmill/sparse/neighbours.hpp>
#include <rowmill/sparse/plan.hpp>
#include <rowmill/sparse/prepared_matrix.hpp>
#include <rowmill/sparse/random.hpp>
#include <rowmill/sparse/reduce.hpp>
#include <rowmill/sparse/select.hpp>
#include <rowmill/sparse/select_entries.hpp>
#include <rowmill/sparse/sort.hpp>
#include <rowmill/sparse/spmv.hpp>
#include <rowmill/sparse/stack.hpp>
#include <rowmill/sparse/top_k.hpp>
#include <rowmill/sparse/transpose.hpp>
#include <rowmill/sparse/triple.hpp>
#include <rowmill/sparse/triplets.hpp>
