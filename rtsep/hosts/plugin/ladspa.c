/* The binary interface of LADSPA 1.1. */

#include "instance.c"

enum { HARD_REAL_TIME = 0x4 };

typedef struct { int flags; float low, high; } Hint;

static const struct Plugin {
    unsigned long number;
    const char *label, *title;
    uint32_t channels, port_count;
    uint8_t slots[SLOTS];
    int kinds[SLOTS];
    const char *names[SLOTS];
    Hint hints[SLOTS];
} plugins[] = PLUGINS;

typedef struct Descriptor {
    unsigned long number;
    const char *label;
    int properties;
    const char *title, *maker, *copyright;
    unsigned long port_count;
    const int *kinds;
    const char *const *names;
    const Hint *hints;
    const struct Plugin *plugin;
    void *(*instantiate)(const struct Descriptor *, unsigned long rate);
    void (*connect)(void *, unsigned long port, float *data);
    void (*activate)(void *);
    void (*run)(void *, unsigned long frames);
    void (*run_adding)(void *, unsigned long frames);
    void (*set_adding_gain)(void *, float gain);
    void (*deactivate)(void *);
    void (*cleanup)(void *);
} Descriptor;

static Descriptor descriptors[COUNT(plugins)];

static void *on_instantiate(const Descriptor *descriptor, unsigned long rate) {
    return create(rate, descriptor->plugin->channels, descriptor->plugin->slots);
}

static void on_connect(void *self, unsigned long port, float *data) {
    connect_port(self, port, data);
}

static void on_run(void *self, unsigned long frames) { run(self, frames); }

__attribute__((constructor)) static void describe(void) {
    for (size_t i = 0; i < COUNT(plugins); i++) {
        const struct Plugin *plugin = &plugins[i];
        descriptors[i] = (Descriptor){
            plugin->number, plugin->label, HARD_REAL_TIME, plugin->title, "rtsep", CREDITS,
            plugin->port_count, plugin->kinds, plugin->names, plugin->hints, plugin,
            on_instantiate, on_connect, reset, on_run, .cleanup = free,
        };
    }
}

EXPORTED const Descriptor *ladspa_descriptor(unsigned long index) {
    return index < COUNT(descriptors) ? &descriptors[index] : NULL;
}
