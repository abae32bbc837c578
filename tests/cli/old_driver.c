/* Stands in for a driver of the release that DRIVER_VERSION names, which has no card to offer. */
#include <stdlib.h>

int cuDriverGetVersion(int* version) {
  *version = (int)strtol(getenv("DRIVER_VERSION"), NULL, 10);
  return 0;
}
