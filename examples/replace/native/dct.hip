// A stand-in, not a JPEG decoder. It takes the 168-byte argument of one of nvJPEG's kernels, and only
// adds up its words.

#define __global__ extern "C" __attribute__((global))
#define __device__ __attribute__((device))

// The fields that `cargo kernels add` finds. Their meaning is NVIDIA's, and is not described here.
struct Params {
  int at_0[4];
  int at_16[4];
  void* at_32[4];
  long long at_64[4];
  void* at_96[4];
  int at_128[4][2];
  void* at_160;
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

__global__ void inverse_dct_prep(Params) { sum = 0; }

__global__ void inverse_dct(Params params) {
  unsigned long long word;
  unsigned index = __builtin_amdgcn_workitem_id_x() % 21;
  __builtin_memcpy(&word, reinterpret_cast<char*>(&params) + index * sizeof word, sizeof word);
  __atomic_fetch_add(&sum, word, __ATOMIC_RELAXED);
}

#ifdef FP8
__device__ unsigned post1_blocks = 2;
__device__ unsigned post1_threads = 32;

__global__ void inverse_dct_post1(Params) { __atomic_fetch_and(&sum, 0xff, __ATOMIC_RELAXED); }
#endif
