/* NVIDIA's management library for one card at 0000:e1:00.0, after the NVML API reference.
   The card's state is the file $NVML_CARD, so it outlives a process. Each change is appended to $NVML_CALLS. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SUCCESS, INVALID_ARGUMENT = 2, NOT_SUPPORTED, NO_PERMISSION, NOT_FOUND = 6, INSUFFICIENT_SIZE };
enum { MEMORY_CLOCK = 2, MEMORY_TEMPERATURE_FIELD = 82, UNSIGNED_INT = 1 };

/* tests/devices/hardware/nvidia.py has the same fields. A speed of -1 is a fan that the driver controls. */
static struct {
    int milliwatts, core_lock, memory_lock, core_offset, memory_offset, fan0, fan1;
    int temperature, memory_temperature, hotspot, fans, root, has_offsets, error, hangs;
} volatile *card;

#define FAN(index) (*((index) ? &card->fan1 : &card->fan0))
#define REQUIRE(condition, code) if (card->error) return card->error; if (!(condition)) return code
#define CHANGE(field, value, valid) { \
    while (card->hangs) usleep(10000); \
    REQUIRE(card->root, NO_PERMISSION); \
    REQUIRE(valid, INVALID_ARGUMENT); \
    FILE *calls = fopen(getenv("NVML_CALLS"), "a"); \
    fprintf(calls, "%s %d\n", #field, card->field = (value)); \
    return fclose(calls); \
}
#define ANSWER(condition, ...) { REQUIRE(condition, NOT_SUPPORTED); __VA_ARGS__; return SUCCESS; }

int nvmlInitWithFlags(unsigned flags) {
    if (card) return SUCCESS;
    int file = open(getenv("NVML_CARD"), O_RDWR);
    card = mmap(0, sizeof *card, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return close(file);
}
int nvmlDeviceGetHandleByPciBusId_v2(const char *pci, void **out) {
    REQUIRE(!strcmp(pci, "0000:e1:00.0"), NOT_FOUND);
    *out = (void *)card;
    return SUCCESS;
}

int nvmlDeviceGetTemperature(void *d, int sensor, int *out) {
    REQUIRE(!sensor, INVALID_ARGUMENT);
    ANSWER(card->temperature, *out = card->temperature)
}
struct temperature { unsigned version; int sensor, degrees; };
int nvmlDeviceGetTemperatureV(void *d, struct temperature *t) {
    REQUIRE(!t->sensor || card->hotspot, INVALID_ARGUMENT);
    ANSWER(1, t->degrees = t->sensor ? card->hotspot : card->temperature)
}
struct field { uint32_t id, scope; int64_t time, latency; int type, result; uint64_t value; };
int nvmlDeviceGetFieldValues(void *d, int count, struct field *f) ANSWER(1,
    f->result = f->id == MEMORY_TEMPERATURE_FIELD && card->memory_temperature ? SUCCESS : NOT_SUPPORTED,
    f->type = UNSIGNED_INT, f->value = f->result ? 77 : card->memory_temperature)

int nvmlDeviceGetPowerManagementLimit(void *d, int *out) ANSWER(1, *out = card->milliwatts)
int nvmlDeviceGetPowerManagementLimitConstraints(void *d, int *low, int *high) ANSWER(1, *low = 100000, *high = 370000)
int nvmlDeviceSetPowerManagementLimit(void *d, int limit) CHANGE(milliwatts, limit, limit >= 100000 && limit <= 370000)

static int list(int high, int low, unsigned *count, int *out) {
    unsigned room = *count;
    *count = 2;
    REQUIRE(room >= 2, INSUFFICIENT_SIZE);
    ANSWER(1, out[0] = high, out[1] = low)
}
int nvmlDeviceGetSupportedMemoryClocks(void *d, unsigned *count, int *out) { return list(9501, 405, count, out); }
int nvmlDeviceGetSupportedGraphicsClocks(void *d, int memory, unsigned *count, int *out) {
    return list(memory == 405 ? 420 : 2100, 210, count, out);
}
int nvmlDeviceGetMaxClockInfo(void *d, int clock, int *out) ANSWER(1, *out = clock == MEMORY_CLOCK ? 9501 : 2100)
int nvmlDeviceSetGpuLockedClocks(void *d, int low, int high) CHANGE(core_lock, high, low == high)
int nvmlDeviceResetGpuLockedClocks(void *d) CHANGE(core_lock, 0, 1)
int nvmlDeviceSetMemoryLockedClocks(void *d, int low, int high) CHANGE(memory_lock, high, low == high)
int nvmlDeviceResetMemoryLockedClocks(void *d) CHANGE(memory_lock, 0, 1)

int nvmlDeviceGetGpcClkVfOffset(void *d, int *out) ANSWER(card->has_offsets, *out = card->core_offset)
int nvmlDeviceGetMemClkVfOffset(void *d, int *out) ANSWER(card->has_offsets, *out = card->memory_offset)
int nvmlDeviceGetGpcClkMinMaxVfOffset(void *d, int *low, int *high) ANSWER(card->has_offsets, *low = -1000, *high = 1000)
int nvmlDeviceGetMemClkMinMaxVfOffset(void *d, int *low, int *high) ANSWER(card->has_offsets, *low = -2000, *high = 6000)
int nvmlDeviceSetGpcClkVfOffset(void *d, int mhz) CHANGE(core_offset, mhz, abs(mhz) <= 1000)
int nvmlDeviceSetMemClkVfOffset(void *d, int mhz) CHANGE(memory_offset, mhz, mhz >= -2000 && mhz <= 6000)

int nvmlDeviceGetNumFans(void *d, int *out) ANSWER(1, *out = card->fans)
int nvmlDeviceGetMinMaxFanSpeed(void *d, int *low, int *high) ANSWER(card->fans, *low = 30, *high = 100)
int nvmlDeviceGetFanControlPolicy_v2(void *d, int fan, int *out) ANSWER(card->fans, *out = FAN(fan) >= 0)
int nvmlDeviceGetTargetFanSpeed(void *d, int fan, int *out) ANSWER(card->fans, *out = FAN(fan) < 0 ? 41 : FAN(fan))
static int set_fan(int fan, int speed, int valid) {
    if (fan) CHANGE(fan1, speed, valid && fan < card->fans)
    CHANGE(fan0, speed, valid)
}
int nvmlDeviceSetFanSpeed_v2(void *d, int fan, int speed) { return set_fan(fan, speed, speed >= 30 && speed <= 100); }
int nvmlDeviceSetDefaultFanSpeed_v2(void *d, int fan) { return set_fan(fan, -1, 1); }
