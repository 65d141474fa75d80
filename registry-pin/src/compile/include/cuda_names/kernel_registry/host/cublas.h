// cuBLAS, as declarations.
#pragma once

enum cublasStatus_t {
    CUBLAS_STATUS_SUCCESS, CUBLAS_STATUS_NOT_INITIALIZED, CUBLAS_STATUS_ALLOC_FAILED = 3,
    CUBLAS_STATUS_INVALID_VALUE = 7, CUBLAS_STATUS_ARCH_MISMATCH, CUBLAS_STATUS_MAPPING_ERROR = 11,
    CUBLAS_STATUS_EXECUTION_FAILED = 13, CUBLAS_STATUS_INTERNAL_ERROR, CUBLAS_STATUS_NOT_SUPPORTED,
    CUBLAS_STATUS_LICENSE_ERROR,
};
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C, CUBLAS_OP_HERMITAN = 2, CUBLAS_OP_CONJG };
enum cublasFillMode_t { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_FULL };
enum cublasDiagType_t { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT };
enum cublasSideMode_t { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT };
enum cublasPointerMode_t { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE };
enum cublasAtomicsMode_t { CUBLAS_ATOMICS_NOT_ALLOWED, CUBLAS_ATOMICS_ALLOWED };
enum cublasMath_t {
    CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH, CUBLAS_TF32_TENSOR_OP_MATH,
    CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16,
};
enum cublasComputeType_t {
    CUBLAS_COMPUTE_16F = 64, CUBLAS_COMPUTE_16F_PEDANTIC, CUBLAS_COMPUTE_32F = 68, CUBLAS_COMPUTE_32F_PEDANTIC,
    CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_64F_PEDANTIC, CUBLAS_COMPUTE_32I, CUBLAS_COMPUTE_32I_PEDANTIC,
    CUBLAS_COMPUTE_32F_FAST_16F, CUBLAS_COMPUTE_32F_FAST_16BF, CUBLAS_COMPUTE_32F_FAST_TF32 = 77,
};
enum cublasGemmAlgo_t {
    CUBLAS_GEMM_DFALT = -1, CUBLAS_GEMM_DEFAULT = -1, CUBLAS_GEMM_ALGO0, CUBLAS_GEMM_ALGO1, CUBLAS_GEMM_ALGO2,
    CUBLAS_GEMM_ALGO3, CUBLAS_GEMM_ALGO4, CUBLAS_GEMM_ALGO5, CUBLAS_GEMM_ALGO6, CUBLAS_GEMM_ALGO7, CUBLAS_GEMM_ALGO8,
    CUBLAS_GEMM_ALGO9, CUBLAS_GEMM_ALGO10, CUBLAS_GEMM_ALGO11, CUBLAS_GEMM_ALGO12, CUBLAS_GEMM_ALGO13,
    CUBLAS_GEMM_ALGO14, CUBLAS_GEMM_ALGO15, CUBLAS_GEMM_ALGO16, CUBLAS_GEMM_ALGO17, CUBLAS_GEMM_ALGO18,
    CUBLAS_GEMM_ALGO19, CUBLAS_GEMM_ALGO20, CUBLAS_GEMM_ALGO21, CUBLAS_GEMM_ALGO22, CUBLAS_GEMM_ALGO23,
    CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99, CUBLAS_GEMM_DFALT_TENSOR_OP = 99, CUBLAS_GEMM_ALGO0_TENSOR_OP,
    CUBLAS_GEMM_ALGO1_TENSOR_OP, CUBLAS_GEMM_ALGO2_TENSOR_OP, CUBLAS_GEMM_ALGO3_TENSOR_OP, CUBLAS_GEMM_ALGO4_TENSOR_OP,
    CUBLAS_GEMM_ALGO5_TENSOR_OP, CUBLAS_GEMM_ALGO6_TENSOR_OP, CUBLAS_GEMM_ALGO7_TENSOR_OP, CUBLAS_GEMM_ALGO8_TENSOR_OP,
    CUBLAS_GEMM_ALGO9_TENSOR_OP, CUBLAS_GEMM_ALGO10_TENSOR_OP, CUBLAS_GEMM_ALGO11_TENSOR_OP,
    CUBLAS_GEMM_ALGO12_TENSOR_OP, CUBLAS_GEMM_ALGO13_TENSOR_OP, CUBLAS_GEMM_ALGO14_TENSOR_OP,
    CUBLAS_GEMM_ALGO15_TENSOR_OP,
};

using cublasHandle_t = struct cublasContext*;
using cublasDataType_t = cudaDataType;

cublasStatus_t cublasDestroy(cublasHandle_t);
const char *cublasGetStatusName(cublasStatus_t), *cublasGetStatusString(cublasStatus_t);

#pragma push_macro("CALL")
#undef CALL
#define CALL(name) KERNEL_REGISTRY_HOST_CALL(cublasStatus_t, cublas##name)

CALL(AsumEx) CALL(AxpyEx) CALL(Cdotc) CALL(Cdotu) CALL(Cgemm3m) CALL(Cgemm3mBatched) CALL(Cgemm3mEx)
CALL(Cgemm3mStridedBatched) CALL(CgemmEx) CALL(Cgerc) CALL(Cgeru) CALL(Chbmv) CALL(Chemm) CALL(Chemv) CALL(Cher)
CALL(Cher2) CALL(Cher2k) CALL(Cherk) CALL(Cherk3mEx) CALL(CherkEx) CALL(Cherkx) CALL(Chpmv) CALL(Chpr) CALL(Chpr2)
CALL(CopyEx) CALL(Create) CALL(Csrot) CALL(Csscal) CALL(Csyrk3mEx) CALL(CsyrkEx) CALL(Dasum) CALL(Ddot)
CALL(DgemmGroupedBatched) CALL(Dger) CALL(Dnrm2) CALL(DotEx) CALL(DotcEx) CALL(Drotm) CALL(Drotmg) CALL(Dsbmv)
CALL(Dspmv) CALL(Dspr) CALL(Dspr2) CALL(Dzasum) CALL(Dznrm2) CALL(GemmBatchedEx) CALL(GemmEx) CALL(GemmStridedBatchedEx)
CALL(GetAtomicsMode) CALL(GetMathMode) CALL(GetMatrix) CALL(GetMatrixAsync) CALL(GetPointerMode) CALL(GetProperty)
CALL(GetSmCountTarget) CALL(GetStream) CALL(GetVector) CALL(GetVectorAsync) CALL(GetVersion) CALL(IamaxEx) CALL(IaminEx)
CALL(Icamax) CALL(Icamin) CALL(Idamax) CALL(Idamin) CALL(Isamax) CALL(Isamin) CALL(Izamax) CALL(Izamin) CALL(Nrm2Ex)
CALL(RotEx) CALL(RotgEx) CALL(RotmEx) CALL(RotmgEx) CALL(Sasum) CALL(ScalEx) CALL(Scasum) CALL(Scnrm2) CALL(Sdot)
CALL(SetAtomicsMode) CALL(SetMathMode) CALL(SetMatrix) CALL(SetMatrixAsync) CALL(SetPointerMode) CALL(SetSmCountTarget)
CALL(SetStream) CALL(SetVector) CALL(SetVectorAsync) CALL(SetWorkspace) CALL(SgemmEx) CALL(SgemmGroupedBatched)
CALL(Sger) CALL(Snrm2) CALL(Srotm) CALL(Srotmg) CALL(Ssbmv) CALL(Sspmv) CALL(Sspr) CALL(Sspr2) CALL(SwapEx)
CALL(Uint8gemmBias) CALL(Zdotc) CALL(Zdotu) CALL(Zdrot) CALL(Zdscal) CALL(Zgemm3m) CALL(Zgerc) CALL(Zgeru) CALL(Zhbmv)
CALL(Zhemm) CALL(Zhemv) CALL(Zher) CALL(Zher2) CALL(Zher2k) CALL(Zherk) CALL(Zherkx) CALL(Zhpmv) CALL(Zhpr) CALL(Zhpr2)

// These are there for real and complex numbers, in single and double precision.
#undef CALL
#define CALL(name)                                                                                 \
    KERNEL_REGISTRY_HOST_CALL(cublasStatus_t, cublasS##name) KERNEL_REGISTRY_HOST_CALL(cublasStatus_t, cublasD##name) \
    KERNEL_REGISTRY_HOST_CALL(cublasStatus_t, cublasC##name) KERNEL_REGISTRY_HOST_CALL(cublasStatus_t, cublasZ##name)
CALL(axpy) CALL(copy) CALL(dgmm) CALL(gbmv) CALL(geam) CALL(gelsBatched) CALL(gemm) CALL(gemmBatched)
CALL(gemmStridedBatched) CALL(gemv) CALL(gemvBatched) CALL(gemvStridedBatched) CALL(geqrfBatched) CALL(getrfBatched)
CALL(getriBatched) CALL(getrsBatched) CALL(matinvBatched) CALL(rot) CALL(rotg) CALL(scal) CALL(swap) CALL(symm)
CALL(symv) CALL(syr) CALL(syr2) CALL(syr2k) CALL(syrk) CALL(syrkx) CALL(tbmv) CALL(tbsv) CALL(tpmv) CALL(tpsv)
CALL(tpttr) CALL(trmm) CALL(trmv) CALL(trsm) CALL(trsmBatched) CALL(trsv) CALL(trttp)

#pragma pop_macro("CALL")
