/* Stands for NVML, on a card that is hot and that counts errors when it is told to. */
#include <string.h>

unsigned long long mock_ecc_errors[2] = {40, 2};
unsigned long long mock_xid = 0;
static unsigned readings = 0;
static char card;

int nvmlInit_v2(void) { return 0; }
int nvmlShutdown(void) { return 0; }

int nvmlDeviceGetHandleByPciBusId_v2(const char* address, void** device) {
  *device = &card;
  return strcmp(address, "00000000:3B:00.0") == 0 ? 0 : 6;
}

int nvmlDeviceGetTemperature(void* device, int sensor, unsigned* celsius) {
  *celsius = 80 + readings++;
  return device != &card || sensor != 0;
}

int nvmlDeviceGetPowerUsage(void* device, unsigned* milliwatts) {
  *milliwatts = 650000;
  return device != &card;
}

int nvmlDeviceGetClockInfo(void* device, int clock, unsigned* mhz) {
  *mhz = clock == 1 ? 1410 : 2619;
  return device != &card;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void* device, unsigned long long* reasons) {
  *reasons = 0x40;
  return device != &card;
}

int nvmlDeviceGetTotalEccErrors(void* device, int kind, int counter, unsigned long long* count) {
  *count = mock_ecc_errors[kind];
  return device != &card || counter != 0;
}

int nvmlEventSetCreate(void** set) {
  *set = &readings;
  return 0;
}

int nvmlDeviceRegisterEvents(void* device, unsigned long long kinds, void* set) {
  return device != &card || kinds != 8 || set != &readings;
}

/* The event's device and its kind come before its data. */
int nvmlEventSetWait_v2(void* set, unsigned long long* event, unsigned milliseconds) {
  if (mock_xid == 0 || set != &readings || milliseconds != 0) return 10;
  event[2] = mock_xid;
  mock_xid = 0;
  return 0;
}
