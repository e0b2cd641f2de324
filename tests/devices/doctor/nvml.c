/* NVIDIA's management library, for one fanless card at 0000:01:00.0. */
#include <string.h>

enum { NOT_SUPPORTED = 3, NOT_FOUND = 6 };
static int card;

int nvmlInitWithFlags(unsigned flags) { return 0; }
int nvmlDeviceGetHandleByPciBusId_v2(const char *pci, void **out) {
    *out = &card;
    return strcmp(pci, "0000:01:00.0") ? NOT_FOUND : 0;
}
int nvmlDeviceGetTemperature(void *device, int sensor, unsigned *out) { *out = 64; return 0; }
int nvmlDeviceGetPowerUsage(void *device, unsigned *out) { *out = 312500; return 0; }
int nvmlDeviceGetEnforcedPowerLimit(void *device, unsigned *out) { *out = 700000; return 0; }
int nvmlDeviceGetFanSpeed(void *device, unsigned *out) { return NOT_SUPPORTED; }
int nvmlDeviceGetClockInfo(void *device, int clock, unsigned *out) { *out = clock == 2 ? 2619 : 1980; return 0; }
