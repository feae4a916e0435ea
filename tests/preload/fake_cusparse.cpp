// Stands for cuSPARSE on a machine with no GPU: rowmill's own calls, on the CPU, under cuSPARSE's names.
#include <cusparse.h>

#define FORWARD(call)                                                         \
  decltype(cusparse##call) rowmill_cusparse##call;                            \
  decltype(cusparse##call)* find_##call() { return &rowmill_cusparse##call; } \
  decltype(cusparse##call) cusparse##call __attribute__((ifunc("find_" #call)))

// NOLINTBEGIN(readability-*)
extern "C" {

FORWARD(Create);
FORWARD(Destroy);
FORWARD(GetErrorName);
FORWARD(GetStream);
FORWARD(SetStream);
FORWARD(GetPointerMode);
FORWARD(SetPointerMode);
FORWARD(CreateCsr);
FORWARD(DestroySpMat);
FORWARD(ConstCsrGet);
FORWARD(CsrSetPointers);
FORWARD(SpMatGetFormat);
FORWARD(SpMatGetSize);
FORWARD(SpMatSetValues);
FORWARD(SpGEMM_createDescr);
FORWARD(SpGEMM_destroyDescr);
FORWARD(SpGEMM_workEstimation);
FORWARD(SpGEMM_getNumProducts);
FORWARD(SpGEMM_estimateMemory);
FORWARD(SpGEMM_compute);
FORWARD(SpGEMM_copy);
FORWARD(SpGEMMreuse_workEstimation);
FORWARD(SpGEMMreuse_nnz);
FORWARD(SpGEMMreuse_copy);
FORWARD(SpGEMMreuse_compute);

cusparseStatus_t cusparseSpMatGetStridedBatch(cusparseConstSpMatDescr_t, int* count) {
  *count = 1;
  return CUSPARSE_STATUS_SUCCESS;
}

#if ROWMILL_IS_NEWER
void cusparseCallOfTheFuture() {}
#endif
}
// NOLINTEND(readability-*)
