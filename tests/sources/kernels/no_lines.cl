kernel void store_far(global uint* out) { out[1000] = 1; }
