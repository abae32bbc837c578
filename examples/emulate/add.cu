__device__ float add(float a, float b) { return a + b; }
