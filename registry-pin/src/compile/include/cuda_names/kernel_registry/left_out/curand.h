// Enough of cuRAND to parse.
#pragma once

using curandGenerator_t = struct curandGenerator_st*;
using curandStatus_t = enum curandStatus { CURAND_STATUS_SUCCESS };
using curandRngType_t = enum curandRngType {
    CURAND_RNG_PSEUDO_DEFAULT = 100, CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MRG32K3A = 121,
    CURAND_RNG_PSEUDO_MTGP32 = 141, CURAND_RNG_PSEUDO_MT19937, CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161,
    CURAND_RNG_QUASI_DEFAULT = 200, CURAND_RNG_QUASI_SOBOL32,
};
KERNEL_REGISTRY_HOST_CALL(curandStatus_t, curandCreateGenerator)
KERNEL_REGISTRY_HOST_CALL(curandStatus_t, curandCreateGeneratorHost)
KERNEL_REGISTRY_HOST_CALL(curandStatus_t, curandDestroyGenerator)
KERNEL_REGISTRY_HOST_CALL(curandStatus_t, curandGenerate)
KERNEL_REGISTRY_HOST_CALL(curandStatus_t, curandGenerateLogNormal)
KERNEL_REGISTRY_HOST_CALL(curandStatus_t, curandGenerateNormal)
KERNEL_REGISTRY_HOST_CALL(curandStatus_t, curandGenerateNormalDouble)
KERNEL_REGISTRY_HOST_CALL(curandStatus_t, curandGeneratePoisson)
KERNEL_REGISTRY_HOST_CALL(curandStatus_t, curandGenerateUniform)
KERNEL_REGISTRY_HOST_CALL(curandStatus_t, curandGenerateUniformDouble)
KERNEL_REGISTRY_HOST_CALL(curandStatus_t, curandSetGeneratorOffset)
KERNEL_REGISTRY_HOST_CALL(curandStatus_t, curandSetPseudoRandomGeneratorSeed)
KERNEL_REGISTRY_HOST_CALL(curandStatus_t, curandSetStream)

// A kernel may be given states, which have their true sizes.
using curandState = struct curandStateXORWOW { alignas(8) char opaque[48]; };
using curandState_t = curandState;
using curandStateXORWOW_t = curandState;
using curandStatePhilox4_32_10_t = struct curandStatePhilox4_32_10 { alignas(16) char opaque[64]; };

KERNEL_REGISTRY_LEFT_OUT(curand, void, curand_init)
KERNEL_REGISTRY_LEFT_OUT(curand, void, skipahead)
KERNEL_REGISTRY_LEFT_OUT(curand, void, skipahead_sequence)
KERNEL_REGISTRY_LEFT_OUT(curand, unsigned, curand)
KERNEL_REGISTRY_LEFT_OUT(curand, uint4, curand4)
KERNEL_REGISTRY_LEFT_OUT(curand, unsigned, curand_poisson)
KERNEL_REGISTRY_LEFT_OUT(curand, float, curand_uniform)
KERNEL_REGISTRY_LEFT_OUT(curand, float4, curand_uniform4)
KERNEL_REGISTRY_LEFT_OUT(curand, double, curand_uniform_double)
KERNEL_REGISTRY_LEFT_OUT(curand, float, curand_normal)
KERNEL_REGISTRY_LEFT_OUT(curand, float2, curand_normal2)
KERNEL_REGISTRY_LEFT_OUT(curand, float4, curand_normal4)
KERNEL_REGISTRY_LEFT_OUT(curand, double, curand_normal_double)
KERNEL_REGISTRY_LEFT_OUT(curand, float, curand_log_normal)
KERNEL_REGISTRY_LEFT_OUT(curand, double, curand_log_normal_double)
