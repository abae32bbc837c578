// What differs between the four libraries: the release, and the calls that refuse.
#include "handle.hpp"

namespace ptxact::cublas {

const int version = PTXACT_CUBLAS_VERSION;

#define PTXACT_UNEMULATED(name)                         \
  PTXACT_CUBLAS_API Status name() {                     \
    return call(#name, [] { refuse("this routine"); }); \
  }
#include PTXACT_CUBLAS_CALLS

}  // namespace ptxact::cublas
