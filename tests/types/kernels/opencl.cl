typedef float real;
typedef struct { int count; } Total;

kernel void shade(global const float4 *in, constant int *table, global half *out, float3 eye,
                  real gain, uchar level, Total total, global void *scratch) { __builtin_amdgcn_s_sleep(1); }

kernel void sample(read_only image2d_t image, local float *tile, ulong n) { __builtin_amdgcn_s_sleep(1); }
