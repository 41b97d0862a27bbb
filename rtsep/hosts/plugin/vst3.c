/* A VST3 effect whose component, processor and controller are one object. It has no editor. */

#include <stdatomic.h>
#include <stddef.h>

#include "instance.c"
#include "vst3.h"
#include "vst3_parameters.c"

enum { BUSES = 2 + SOURCES }; /* the input, the mix and each stem, as in entry.py's slots */
enum { AUTOMATION_FRAMES = 64 };

typedef struct {
    const Component *component;
    const Processor *processor;
    const Controller *controller;
    const Requirements *requirements;
    atomic_uint references;
    double rate;
    Speakers speakers[BUSES];
    Instance *instance; /* while it is active, at a rate that it has */
    /* Hosts update the controller late, which must not pull an automated gain back. */
    _Atomic double shown[PARAMETERS], playing[PARAMETERS];
} Plugin;

#define OWNER(interface, address) ((Plugin *)((char *)(address) - offsetof(Plugin, interface)))

static int is_id(const uint8_t *bytes, const Id id) {
    uint8_t wanted[16];
    write_id(wanted, id);
    return !memcmp(bytes, wanted, sizeof wanted);
}

static Result query(Plugin *self, const uint8_t *id, void **interface) {
    int is_component = is_id(id, COMPONENT_ID) || is_id(id, BASE_ID) || is_id(id, UNKNOWN_ID);
    *interface = is_component                 ? (void *)&self->component
                 : is_id(id, PROCESSOR_ID)    ? (void *)&self->processor
                 : is_id(id, CONTROLLER_ID)   ? (void *)&self->controller
                 : is_id(id, REQUIREMENTS_ID) ? (void *)&self->requirements
                                              : NULL;
    if (!*interface)
        return NO_INTERFACE;
    self->references++;
    return OK;
}

static uint32_t release(Plugin *self) {
    uint32_t left = --self->references;
    if (!left) {
        free(self->instance);
        free(self);
    }
    return left;
}

#define DEFINE_UNKNOWN(interface) \
    static Result interface##_query(void *at, const uint8_t *id, void **found) { \
        return query(OWNER(interface, at), id, found); \
    } \
    static uint32_t interface##_retain(void *at) { return ++OWNER(interface, at)->references; } \
    static uint32_t interface##_release(void *at) { return release(OWNER(interface, at)); }
#define UNKNOWN(interface) {interface##_query, interface##_retain, interface##_release}
DEFINE_UNKNOWN(component)
DEFINE_UNKNOWN(processor)
DEFINE_UNKNOWN(controller)
DEFINE_UNKNOWN(requirements)

static Result ignore_host(void *at, void *host) { return OK; }
static Result terminate(void *at) { return OK; }

/* Buses */

static int channels_of(Speakers speakers) { return __builtin_popcountll(speakers); }

static int32_t bus_count(void *at, int32_t media, int32_t direction) {
    return media != AUDIO_MEDIA ? 0 : direction == INWARD ? 1 : BUSES - 1;
}

/* Its place among all the buses, or -1. */
static int find_bus(int32_t media, int32_t direction, int32_t index) {
    if (index < 0 || index >= bus_count(NULL, media, direction))
        return -1;
    return direction == INWARD ? 0 : 1 + index;
}

static Result bus_info(void *at, int32_t media, int32_t direction, int32_t index, BusInfo *info) {
    int bus = find_bus(media, direction, index);
    if (bus < 0)
        return INVALID;
    *info = (BusInfo){media, direction, channels_of(OWNER(component, at)->speakers[bus])};
    if (index == 0) {
        widen(info->name, direction == INWARD ? "Input" : "Mix");
        info->type = MAIN_BUS, info->flags = BUS_STARTS_ACTIVE;
    } else {
        memcpy(info->name, source_names[index - 1], sizeof info->name);
        info->type = AUXILIARY_BUS;
    }
    return OK;
}

/* Whichever buffers the host passes are filled, so there is nothing to remember. */
static Result activate_bus(void *at, int32_t media, int32_t direction, int32_t index, uint8_t on) {
    return find_bus(media, direction, index) < 0 ? INVALID : OK;
}

static Result speakers(void *at, int32_t direction, int32_t index, Speakers *found) {
    int bus = find_bus(AUDIO_MEDIA, direction, index);
    if (bus < 0)
        return INVALID;
    *found = OWNER(processor, at)->speakers[bus];
    return OK;
}

/* An output has the input's channels, or two, or none. What is refused becomes the nearest. */
static Result set_speakers(void *at, Speakers *inputs, int32_t input_count, Speakers *outputs,
                           int32_t output_count) {
    Speakers *own = OWNER(processor, at)->speakers;
    if (input_count != 1 || output_count < 1 || output_count >= BUSES)
        return REFUSED;
    own[0] = channels_of(inputs[0]) == 1 || channels_of(inputs[0]) == 2 ? inputs[0] : STEREO;
    int is_exact = own[0] == inputs[0];
    for (int i = 0; i < BUSES - 1; i++) {
        Speakers wanted = i < output_count ? outputs[i] : own[0];
        int count = channels_of(wanted);
        int fits = count == channels_of(own[0]) || count == SIDES || (!count && i > 0);
        own[1 + i] = fits ? wanted : own[0];
        is_exact &= fits;
    }
    return is_exact ? OK : REFUSED;
}

/* The component */

static Result no_controller_class(void *at, uint8_t *class_id) { return NOT_IMPLEMENTED; }
static Result no_io_mode(void *at, int32_t mode) { return NOT_IMPLEMENTED; }
static Result no_routing(void *at, void *input, void *output) { return NOT_IMPLEMENTED; }

static Result set_active(void *at, uint8_t on) {
    Plugin *self = OWNER(component, at);
    free(self->instance);
    self->instance = on ? create(self->rate, channels_of(self->speakers[0]), NULL) : NULL;
    for (int id = 0; id < PARAMETERS; id++)
        self->playing[id] = self->shown[id];
    return on && !self->instance ? REFUSED : OK;
}

/* The saved state is each parameter's plain value, as a little-endian float. */
static Result load(void *at, Stream *stream) {
    Plugin *self = OWNER(component, at);
    float plain[PARAMETERS];
    int32_t done = 0;
    if (!stream || (*stream)->read(stream, plain, sizeof plain, &done) != OK || done != sizeof plain)
        return REFUSED;
    for (int id = 0; id < PARAMETERS; id++)
        self->playing[id] = self->shown[id] = from_plain(NULL, id, plain[id]);
    return OK;
}

static Result save(void *at, Stream *stream) {
    float plain[PARAMETERS];
    int32_t done = 0;
    for (int id = 0; id < PARAMETERS; id++)
        plain[id] = to_plain(NULL, id, OWNER(component, at)->shown[id]);
    return stream ? (*stream)->write(stream, plain, sizeof plain, &done) : INVALID;
}

static const Component component = {
    UNKNOWN(component), ignore_host, terminate, no_controller_class, no_io_mode,
    bus_count, bus_info, no_routing, activate_bus, set_active, load, save,
};

/* The processor */

static Result takes_samples(void *at, int32_t type) { return type == FLOAT_SAMPLES ? OK : REFUSED; }

static uint32_t latency(void *at) {
    const Plan *plan = find_plan(OWNER(processor, at)->rate, 1);
    return plan ? plan->latency : 0;
}

static Result set_up(void *at, Setup *setup) {
    OWNER(processor, at)->rate = setup->rate;
    return find_plan(setup->rate, 1) ? takes_samples(at, setup->sample_type) : REFUSED;
}

static Result set_processing(void *at, uint8_t on) {
    Instance *instance = OWNER(processor, at)->instance;
    if (on && instance)
        reset(instance);
    return OK;
}

static float *buffer_of(Bus *buses, int32_t count, int index, int side, int32_t start) {
    int is_there = index < count && side < buses[index].channels && buses[index].buffers;
    return is_there && buses[index].buffers[side] ? buses[index].buffers[side] + start : NULL;
}

/* Some hosts carry on after a refusal. They get the input back, and silent stems. */
static void pass_through(Block *block) {
    for (int bus = block->output_count - 1; bus >= 0; bus--)
        for (int side = block->outputs[bus].channels - 1; side >= 0; side--) {
            float *to = buffer_of(block->outputs, block->output_count, bus, side, 0);
            float *from = buffer_of(block->inputs, block->input_count, bus, side, 0);
            if (to && from)
                memmove(to, from, block->frames * sizeof *to);
            else if (to)
                memset(to, 0, block->frames * sizeof *to);
        }
}

/* The stems sum to the delayed input, so a bypass is every gain at 0 dB: ramped, and in time. */
static void run_part(Instance *instance, Block *block, int32_t start, int32_t end, double *values) {
    float **ports = instance->ports, gains_db[SOURCES];
    for (int id = 0; id < SOURCES; id++) {
        gains_db[id] = to_plain(NULL, BYPASS, values[BYPASS]) ? 0 : to_plain(NULL, id, values[id]);
        ports[GAIN_SLOT + id] = &gains_db[id];
    }
    for (int side = 0; side < SIDES; side++) {
        ports[INPUT_SLOT + side] = buffer_of(block->inputs, block->input_count, 0, side, start);
        for (int bus = 0; bus < BUSES - 1; bus++)
            ports[MIX_SLOT + SIDES * bus + side] =
                buffer_of(block->outputs, block->output_count, bus, side, start);
    }
    run(instance, end - start);
}

static Result process(void *at, Block *block) {
    Plugin *self = OWNER(processor, at);
    if (block->frames > 0 && block->sample_type != FLOAT_SAMPLES)
        return INVALID;
    Curve *curves[PARAMETERS] = {0};
    int32_t curve_count = block->changes ? (*block->changes)->count(block->changes) : 0;
    for (int32_t i = 0; i < curve_count; i++) {
        Curve *curve = (*block->changes)->curve(block->changes, i);
        uint32_t id = curve ? (*curve)->parameter(curve) : PARAMETERS;
        if (id < PARAMETERS)
            curves[id] = curve;
    }

    int32_t step = curve_count ? AUTOMATION_FRAMES : block->frames;
    for (int32_t start = 0; self->instance && start < block->frames; start += step) {
        int32_t end = block->frames - start < step ? block->frames : start + step;
        double values[PARAMETERS];
        for (int id = 0; id < PARAMETERS; id++) {
            double before = self->playing[id];
            values[id] = curves[id] ? curve_at(curves[id], end - 1, before) : before;
        }
        run_part(self->instance, block, start, end, values);
    }
    if (!self->instance && block->frames > 0)
        pass_through(block);

    for (int id = 0; id < PARAMETERS; id++) /* a block without frames may bring changes too */
        if (curves[id])
            self->shown[id] = self->playing[id] =
                clamped(curve_at(curves[id], INT32_MAX, self->playing[id]));
    for (int bus = 0; bus < block->output_count; bus++)
        block->outputs[bus].silent = 0;
    return OK;
}

static const Processor processor = {
    UNKNOWN(processor), set_speakers, speakers, takes_samples, latency,
    set_up, set_processing, process, .tail = latency,
};

static uint32_t needs_no_context(void *at) { return 0; }

static const Requirements requirements = {UNKNOWN(requirements), needs_no_context};

/* The controller */

static Result kept_by_component(void *at, Stream *stream) { return OK; }
static void *no_view(void *at, const char *name) { return NULL; }

static double value(void *at, uint32_t id) {
    return id < PARAMETERS ? OWNER(controller, at)->shown[id] : 0;
}

static Result set_value(void *at, uint32_t id, double value) {
    if (id >= PARAMETERS)
        return INVALID;
    OWNER(controller, at)->shown[id] = clamped(value);
    return OK;
}

static const Controller controller = {
    UNKNOWN(controller), ignore_host, terminate, kept_by_component, kept_by_component,
    kept_by_component, parameter_count, parameter_info, to_text, from_text,
    to_plain, from_plain, value, set_value, ignore_host, no_view,
};

#include "vst3_factory.c"
