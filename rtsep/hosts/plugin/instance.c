/* One running plugin, whatever the standard. ladspa.c, lv2.c and vst3.c include this. */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "processor.c"
#include "tables.h" /* written by library.py */

#define COUNT(array) (sizeof(array) / sizeof *(array))
#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

enum { SLOTS = LATENCY_SLOT + 1 };

/* `run` of entry.py. numba puts a place for the result and one for an exception first. */
typedef int32_t Engine(void **, void **, void *state, float **ports, int64_t connected,
                       int64_t frames);
extern Engine ENGINES;

/* Each state is zeros, but for its spans of the pool: see packing.py. */
static const char pool[] = POOL;
static const struct { uint32_t to, from, bytes; } spans[] = SPANS;
typedef struct { uint32_t rate, channels, latency, bytes, first_span, end_span; } Plan;
static const Plan plans[] = STATES;

typedef struct {
    const Plan *plan;
    Engine *engine;
    const uint8_t *slots; /* of each port that the standard numbers */
    float *ports[SLOTS];
    char *state; /* the first cache line of `memory` */
    char memory[];
} Instance;

static void reset(void *handle) {
    Instance *self = handle;
    memset(self->state, 0, self->plan->bytes);
    for (uint32_t i = self->plan->first_span; i < self->plan->end_span; i++)
        memcpy(self->state + spans[i].to, pool + spans[i].from, spans[i].bytes);
}

static const Plan *find_plan(double rate, uint32_t channels) {
    for (const Plan *plan = plans; plan < plans + COUNT(plans); plan++)
        if (plan->rate == rate && plan->channels == channels)
            return plan;
    return NULL;
}

/* NULL refuses the rate. `free` ends the instance. */
static Instance *create(double rate, uint32_t channels, const uint8_t *slots) {
    const Plan *plan = find_plan(rate, channels);
    Instance *self = plan ? malloc(sizeof *self + plan->bytes + 2 * LINE_BYTES) : NULL;
    if (self) {
        *self = (Instance){.plan = plan, .engine = FASTEST_ENGINE, .slots = slots};
        self->state = self->memory + -(uintptr_t)self->memory % LINE_BYTES;
        reset(self);
    }
    return self;
}

static void connect_port(Instance *self, unsigned long port, float *data) {
    if (port < SLOTS)
        self->ports[self->slots[port]] = data;
}

static void run(Instance *self, int64_t frames) {
    int64_t connected = 0;
    for (int slot = 0; slot < SLOTS; slot++)
        connected |= (int64_t)(self->ports[slot] != NULL) << slot;
    void *result, *exception;
    self->engine(&result, &exception, self->state, self->ports, connected, frames);
}
