/* One running plugin, whatever the standard. ladspa.c and lv2.c include this. */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "tables.h" /* written by library.py */

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define EXPORTED __attribute__((visibility("default")))

enum { LINE_BYTES = 64, MAX_PORTS = 32 };

/* `run` of entry.py. numba puts a place for the result and one for an exception first. */
typedef int32_t Engine(void **, void **, void *state, float **ports, int64_t frames,
                       int64_t stems_out);
extern Engine ENGINES;

/* Each state is zeros, but for its spans of the pool: see packing.py. */
__asm__(".pushsection .rodata\npool: .incbin \"pool.bin\"\n.popsection");
extern const char pool[] __attribute__((visibility("hidden")));
static const struct { uint32_t to, from, bytes; } spans[] = SPANS;
static const struct Plan { uint32_t rate, channels, bytes, first_span, end_span; } plans[] = STATES;

typedef struct {
    const struct Plan *plan;
    Engine *engine;
    int stems_out;
    float *ports[MAX_PORTS];
    _Alignas(LINE_BYTES) char state[];
} Instance;

static void reset(void *handle) {
    Instance *self = handle;
    memset(self->state, 0, self->plan->bytes);
    for (uint32_t i = self->plan->first_span; i < self->plan->end_span; i++)
        memcpy(self->state + spans[i].to, pool + spans[i].from, spans[i].bytes);
}

/* NULL refuses the rate. */
static Instance *create(double rate, uint32_t channels, int stems_out) {
    for (const struct Plan *plan = plans; plan < plans + COUNT(plans); plan++) {
        if (plan->rate != rate || plan->channels != channels)
            continue;
        size_t lines = plan->bytes / LINE_BYTES + 1;
        Instance *self = aligned_alloc(LINE_BYTES, sizeof *self + lines * LINE_BYTES);
        if (self) {
            *self = (Instance){.plan = plan, .engine = FASTEST_ENGINE, .stems_out = stems_out};
            reset(self);
        }
        return self;
    }
    return NULL;
}

static void connect_port(Instance *self, unsigned long port, float *data) {
    if (port < MAX_PORTS)
        self->ports[port] = data;
}

static void run(Instance *self, int64_t frames) {
    void *result, *exception;
    self->engine(&result, &exception, self->state, self->ports, frames, self->stems_out);
}
