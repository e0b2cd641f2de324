/* An OpenCL driver that lists the cards it was compiled with, and can run nothing.
   -DPLATFORM and -DVENDOR name it, -DCARDS holds `struct card` values after the table pointer,
   and -DON_LISTING is a statement to run when it is asked for its devices. */
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

enum { NOT_FOUND = -1, NOT_AVAILABLE = -2, INVALID_VALUE = -30, GPU = 4, TABLE_SIZE = 256 };

static void *table[TABLE_SIZE];
static struct { void **table; } platform = {table};
/* A negative bus means that the driver gives no PCI address, and a zero uuid that it gives none. */
static struct card { void **table; const char *name; uint32_t vendor; int bus, uuid, integrated; } cards[] = {
    CARDS {0}
};

static int answer(const void *value, size_t size, size_t room, void *out, size_t *needed) {
    if (needed) *needed = size;
    if (out && room < size) return INVALID_VALUE;
    if (out) memcpy(out, value, size);
    return 0;
}
#define TEXT(text) return answer(text, strlen(text) + 1, room, out, needed)
#define VALUE(type, ...) { type value[] = {__VA_ARGS__}; return answer(value, sizeof value, room, out, needed); }

static int platform_info(void *self, uint32_t what, size_t room, void *out, size_t *needed) {
    switch (what) {
    case 0x900: TEXT("FULL_PROFILE");
    case 0x901: TEXT("OpenCL 1.2 test");
    case 0x902: TEXT(PLATFORM);
    case 0x903: TEXT(VENDOR);
    case 0x904: TEXT("cl_khr_icd");
    case 0x920: TEXT("TEST");
    }
    return INVALID_VALUE;
}

static int device_info(struct card *card, uint32_t what, size_t room, void *out, size_t *needed) {
    switch (what) {
    case 0x1000: VALUE(uint64_t, GPU)
    case 0x1001: VALUE(uint32_t, card->vendor)
    case 0x1002: VALUE(uint32_t, 8)                 /* compute units */
    case 0x1004: VALUE(size_t, 256)                 /* work group */
    case 0x100D: VALUE(uint32_t, 64)                /* address bits */
    case 0x1010: VALUE(uint64_t, 1ull << 30)        /* largest buffer */
    case 0x101F: VALUE(uint64_t, 4ull << 30)        /* memory */
    case 0x1023: VALUE(uint64_t, 32768)             /* local memory */
    case 0x1027: VALUE(uint32_t, 1)                 /* available */
    case 0x102B: TEXT(card->name);
    case 0x102D: TEXT("1.0");
    case 0x102F: TEXT("OpenCL 1.2 test");
    case 0x1030: TEXT(card->bus < 0 ? "cl_khr_device_uuid" : "cl_khr_device_uuid cl_khr_pci_bus_info");
    case 0x1031: VALUE(void *, &platform)
    case 0x1035: VALUE(uint32_t, card->integrated)
    case 0x106A: VALUE(uint32_t, card->uuid, 0, 0, 0)
    case 0x410F: VALUE(uint32_t, 0, card->bus, 0, 0)
    }
    return INVALID_VALUE;
}

static int device_ids(void *self, uint64_t type, uint32_t room, void **out, uint32_t *count) {
    uint32_t found = 0;
    ON_LISTING;
    for (struct card *card = cards; card->name && (type & GPU); card++, found++) {
        card->table = table;
        if (out && found < room) out[found] = card;
    }
    if (count) *count = found;
    return found ? 0 : NOT_FOUND;
}

static void *create_context(void *properties, uint32_t count, void *devices, void *notify, void *data, int *error) {
    if (error) *error = NOT_AVAILABLE;
    return 0;
}

static int succeed(void) { return 0; }

static int platform_ids(uint32_t room, void **out, uint32_t *count) {
    void *first[] = {platform_ids, platform_info, device_ids, device_info, create_context};
    for (int slot = 0; slot < TABLE_SIZE; slot++) table[slot] = succeed;
    memcpy(table, first, sizeof first);
    if (out && room) *out = &platform;
    if (count) *count = 1;
    return 0;
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return platform_ids;
    return strcmp(name, "clGetPlatformInfo") ? 0 : platform_info;
}
