// A stand-in, not a JPEG decoder. It has the name and the 168-byte argument of one of nvJPEG's
// kernels, and only adds up those bytes. Their meaning is NVIDIA's, and is not described here.

#define __global__ extern "C" __attribute__((global))
#define __device__ __attribute__((device))

// nvjpeg::dctQuantInvJpegKernelMultiChannel<uchar2, 1, 32, 8>(nvjpeg::InvDctParamsMultiChannel)
#define KERNEL(phase) \
  _ZN6nvjpeg33dctQuantInvJpegKernelMultiChannelI6uchar2Li1ELi32ELi8EEEvNS_24InvDctParamsMultiChannelE##phase

struct Params {
  unsigned long long words[21];
};

// The phases' geometry travels with their code, so that a newer object can change it.
__device__ unsigned prep_blocks = 4;
#ifdef FAST_MATH
__device__ unsigned prep_threads = 128;
#else
__device__ unsigned prep_threads = 64;
#endif

// The phases share the globals of their module.
__device__ unsigned long long sum;

__global__ void KERNEL(_prep)(Params) { sum = 0; }

__global__ void KERNEL()(Params params) {
  unsigned word = __builtin_amdgcn_workitem_id_x() % 21;
  __atomic_fetch_add(&sum, params.words[word], __ATOMIC_RELAXED);
}

#ifdef FP8
__device__ unsigned post1_blocks = 2;
__device__ unsigned post1_threads = 32;

__global__ void KERNEL(_post1)(Params) { __atomic_fetch_and(&sum, 0xff, __ATOMIC_RELAXED); }
#endif
