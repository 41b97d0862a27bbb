/* What a VST3 host finds in the library: a factory of one class. vst3.c includes this. */

#define VENDOR "rtsep"
#define SUBCATEGORIES "Fx|Restoration"
#define STANDARD "VST 3.7.0"

static const Id class_id = CLASS_WORDS;

static Result factory_query(void *at, const uint8_t *id, void **interface) {
    int is_factory = is_id(id, FACTORY_ID) || is_id(id, FACTORY_2_ID) || is_id(id, FACTORY_3_ID);
    *interface = is_factory || is_id(id, UNKNOWN_ID) ? at : NULL;
    return *interface ? OK : NO_INTERFACE;
}

static uint32_t lives_for_ever(void *at) { return 1; }

static Result factory_info(void *at, FactoryInfo *info) {
    *info = (FactoryInfo){VENDOR, .flags = FACTORY_IS_UNICODE};
    return OK;
}

static int32_t class_count(void *at) { return 1; }

static ClassHead class_head(void) {
    ClassHead head = {.instances = MANY_INSTANCES, .category = "Audio Module Class"};
    write_id(head.id, class_id);
    return head;
}

static Result class_info(void *at, int32_t index, ClassInfo *info) {
    *info = (ClassInfo){class_head(), TITLE};
    return index ? INVALID : OK;
}

static Result class_details(void *at, int32_t index, ClassDetails *info) {
    *info = (ClassDetails){class_head(), TITLE, 0, SUBCATEGORIES, VENDOR, VERSION, STANDARD};
    return index ? INVALID : OK;
}

static Result wide_class_details(void *at, int32_t index, WideClassDetails *info) {
    *info = (WideClassDetails){class_head(), WIDE_TITLE, 0, SUBCATEGORIES};
    widen(info->vendor, VENDOR);
    widen(info->version, VERSION);
    widen(info->standard, STANDARD);
    return index ? INVALID : OK;
}

static Result create_plugin(void *at, const uint8_t *wanted, const uint8_t *id, void **interface) {
    *interface = NULL;
    if (!is_id(wanted, class_id))
        return NO_INTERFACE;
    Plugin *self = malloc(sizeof *self);
    if (!self)
        return NO_MEMORY;
    *self = (Plugin){&component, &processor, &controller, &requirements, 1, .rate = 48000};
    for (int bus = 0; bus < BUSES; bus++)
        self->speakers[bus] = STEREO;
    for (int i = 0; i < PARAMETERS; i++)
        self->playing[i] = self->shown[i] = from_plain(NULL, i, starting_plain[i]);
    Result result = query(self, id, interface);
    release(self);
    return result;
}

EXPORTED const Factory **GetPluginFactory(void) {
    static const Factory table = {
        {factory_query, lives_for_ever, lives_for_ever}, factory_info, class_count, class_info,
        create_plugin, class_details, wide_class_details, ignore_host,
    };
    static const Factory *factory = &table;
    return &factory;
}

/* Hosts call these after loading and before unloading, by another name on each system. */
#if defined _WIN32
EXPORTED _Bool InitDll(void) { return 1; }
EXPORTED _Bool ExitDll(void) { return 1; }
#elif defined __APPLE__
EXPORTED _Bool bundleEntry(void *bundle) { return 1; }
EXPORTED _Bool bundleExit(void) { return 1; }
#else
EXPORTED _Bool ModuleEntry(void *library) { return 1; }
EXPORTED _Bool ModuleExit(void) { return 1; }
#endif
