// Must not compile, and the compiler must say why.
#include <cuda_runtime.h>

unsigned lanes() { return __activemask(); }
