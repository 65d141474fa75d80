kernel void gpu_only(void) {}
