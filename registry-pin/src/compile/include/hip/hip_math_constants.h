// Stands in for ROCm's header of this name, with the limits and the commonest constants.
#pragma once

#define HIP_INF_F __builtin_inff()
#define HIP_NAN_F __builtin_nanf("")
#define HIP_MIN_DENORM_F __FLT_DENORM_MIN__
#define HIP_MAX_NORMAL_F __FLT_MAX__
#define HIP_NEG_ZERO_F (-0.0f)
#define HIP_ZERO_F 0.0f
#define HIP_ONE_F 1.0f
#define HIP_INF __builtin_inf()
#define HIP_NAN __builtin_nan("")
#define HIP_PI 3.141592653589793
#define HIP_PI_F 3.141592653589793f
#define HIP_PIO2 1.5707963267948966
#define HIP_PIO2_F 1.5707963267948966f
#define HIP_PIO4 0.7853981633974483
#define HIP_PIO4_F 0.7853981633974483f
#define HIP_SQRT_TWO 1.4142135623730951
#define HIP_SQRT_TWO_F 1.4142135623730951f
#define HIP_SQRT_HALF 0.7071067811865476
#define HIP_SQRT_HALF_F 0.7071067811865476f
#define HIP_L2E 1.4426950408889634
#define HIP_L2E_F 1.4426950408889634f
#define HIP_LN2 0.6931471805599453
#define HIP_LN2_F 0.6931471805599453f
#define HIP_LNT 2.302585092994046
#define HIP_LNT_F 2.302585092994046f
