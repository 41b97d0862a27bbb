/* The binary interface of LV2. The ports are described in Turtle, by lv2.py. */

#include "instance.c"

static const struct { const char *uri; uint32_t channels; uint8_t slots[SLOTS]; } plugins[] = PLUGINS;

typedef struct Descriptor {
    const char *uri;
    void *(*instantiate)(const struct Descriptor *, double rate, const char *, const void *);
    void (*connect)(void *, uint32_t port, void *data);
    void (*activate)(void *);
    void (*run)(void *, uint32_t frames);
    void (*deactivate)(void *);
    void (*cleanup)(void *);
    const void *(*extension)(const char *uri);
} Descriptor;

static Descriptor descriptors[COUNT(plugins)];

static void *on_instantiate(const Descriptor *descriptor, double rate, const char *bundle,
                            const void *features) {
    size_t i = descriptor - descriptors;
    return create(rate, plugins[i].channels, plugins[i].slots);
}

static void on_connect(void *self, uint32_t port, void *data) { connect_port(self, port, data); }

static void on_run(void *self, uint32_t frames) { run(self, frames); }

static const void *no_extension(const char *uri) { return NULL; }

__attribute__((constructor)) static void describe(void) {
    for (size_t i = 0; i < COUNT(plugins); i++)
        descriptors[i] = (Descriptor){
            plugins[i].uri, on_instantiate, on_connect, reset, on_run, NULL, free, no_extension,
        };
}

EXPORTED const Descriptor *lv2_descriptor(uint32_t index) {
    return index < COUNT(descriptors) ? &descriptors[index] : NULL;
}
