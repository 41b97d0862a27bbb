/* The part of VST3's binary interface that the plugin uses, on 64-bit systems.
 *
 * An interface is a pointer to a table of functions, each of which takes that pointer's address
 * first. The order of the members is the standard's; their names are ours. */

#include <stdint.h>

typedef int32_t Result;
typedef uint16_t Wide; /* UTF-16 */
enum { NAME_UNITS = 128 };

/* Windows has COM's codes. */
#ifdef _WIN32
enum { OK, REFUSED, NO_INTERFACE = (Result)0x80004002, INVALID = (Result)0x80070057,
       NOT_IMPLEMENTED = (Result)0x80004001, NO_MEMORY = (Result)0x8007000E };
#else
enum { OK, REFUSED, NO_INTERFACE = -1, INVALID = 2, NOT_IMPLEMENTED = 3, NO_MEMORY = 6 };
#endif

/* An identifier is published as four words. `write_id` gives the sixteen bytes that are passed. */
typedef uint32_t Id[4];
static const Id UNKNOWN_ID = {0x00000000, 0x00000000, 0xC0000000, 0x00000046},
                BASE_ID = {0x22888DDB, 0x156E45AE, 0x8358B348, 0x08190625},
                COMPONENT_ID = {0xE831FF31, 0xF2D54301, 0x928EBBEE, 0x25697802},
                PROCESSOR_ID = {0x42043F99, 0xB7DA453C, 0xA569E79D, 0x9AAEC33D},
                CONTROLLER_ID = {0xDCD7BBE3, 0x7742448D, 0xA874AACC, 0x979C759E},
                REQUIREMENTS_ID = {0x2A654303, 0xEF764E3D, 0x95B5FE83, 0x730EF6D0},
                FACTORY_ID = {0x7A4D811C, 0x52114A1F, 0xAED9D2EE, 0x0B43BF9F},
                FACTORY_2_ID = {0x0007B650, 0xF24B4C0B, 0xA464EDB9, 0xF00B2ABB},
                FACTORY_3_ID = {0x4555A2AB, 0xC1234E57, 0x9B122910, 0x36878931};

static void write_id(uint8_t *bytes, const Id id) {
#ifdef _WIN32 /* a GUID's first three fields are little-endian */
    static const int places[16] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
#else
    static const int places[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
#endif
    for (int i = 0; i < 16; i++)
        bytes[places[i]] = id[i / 4] >> (24 - i % 4 * 8);
}

enum { AUDIO_MEDIA = 0, FLOAT_SAMPLES = 0 };
enum { INWARD, OUTWARD };
enum { MAIN_BUS, AUXILIARY_BUS };
enum { BUS_STARTS_ACTIVE = 1 };
enum { CAN_AUTOMATE = 1, IS_BYPASS = 1 << 16 };
enum { FACTORY_IS_UNICODE = 1 << 4, MANY_INSTANCES = 0x7FFFFFFF };
typedef uint64_t Speakers; /* a bit for each */
enum { STEREO = 0x3 };

/* FUnknown, with which every table begins. */
typedef struct {
    Result (*query)(void *, const uint8_t *id, void **interface);
    uint32_t (*retain)(void *);
    uint32_t (*release)(void *);
} Unknown;

/* What the host gives: IBStream, IParamValueQueue and IParameterChanges. */

typedef const struct {
    Unknown unknown;
    Result (*read)(void *, void *data, int32_t bytes, int32_t *done);
    Result (*write)(void *, void *data, int32_t bytes, int32_t *done);
} *Stream;

typedef const struct {
    Unknown unknown;
    uint32_t (*parameter)(void *);
    int32_t (*count)(void *);
    Result (*point)(void *, int32_t index, int32_t *frame, double *value);
} *Curve;

typedef const struct {
    Unknown unknown;
    int32_t (*count)(void *);
    Curve *(*curve)(void *, int32_t index);
} *Changes;

typedef struct { int32_t mode, sample_type, most_frames; double rate; } Setup;
typedef struct { int32_t channels; uint64_t silent; float **buffers; } Bus;
typedef struct {
    int32_t mode, sample_type, frames, input_count, output_count;
    Bus *inputs, *outputs;
    Changes *changes;
} Block;

/* What the host asks for. */

typedef struct { char vendor[64], url[256], email[128]; int32_t flags; } FactoryInfo;
typedef struct { uint8_t id[16]; int32_t instances; char category[32]; } ClassHead;
typedef struct { ClassHead head; char name[64]; } ClassInfo;
#define CLASS_DETAILS(Letter) struct { \
    ClassHead head; Letter name[64]; uint32_t flags; char subcategories[128]; \
    Letter vendor[64], version[64], standard[64]; }
typedef CLASS_DETAILS(char) ClassDetails;
typedef CLASS_DETAILS(Wide) WideClassDetails;
typedef struct {
    int32_t media, direction, channels;
    Wide name[NAME_UNITS];
    int32_t type;
    uint32_t flags;
} BusInfo;
typedef struct {
    uint32_t id;
    Wide title[NAME_UNITS], short_title[NAME_UNITS], units[NAME_UNITS];
    int32_t steps;
    double starting_value;
    int32_t unit, flags;
} ParameterInfo;

/* What the plugin gives. */

typedef struct { /* IPluginFactory3, which extends the first and the second */
    Unknown unknown;
    Result (*factory_info)(void *, FactoryInfo *);
    int32_t (*class_count)(void *);
    Result (*class_info)(void *, int32_t index, ClassInfo *);
    Result (*create)(void *, const uint8_t *class_id, const uint8_t *id, void **interface);
    Result (*class_details)(void *, int32_t index, ClassDetails *);
    Result (*wide_class_details)(void *, int32_t index, WideClassDetails *);
    Result (*set_host)(void *, void *host);
} Factory;

typedef struct { /* IComponent */
    Unknown unknown;
    Result (*initialise)(void *, void *host);
    Result (*terminate)(void *);
    Result (*controller_class)(void *, uint8_t *class_id);
    Result (*set_io_mode)(void *, int32_t mode);
    int32_t (*bus_count)(void *, int32_t media, int32_t direction);
    Result (*bus_info)(void *, int32_t media, int32_t direction, int32_t index, BusInfo *);
    Result (*routing)(void *, void *input, void *output);
    Result (*activate_bus)(void *, int32_t media, int32_t direction, int32_t index, uint8_t on);
    Result (*set_active)(void *, uint8_t on);
    Result (*load)(void *, Stream *);
    Result (*save)(void *, Stream *);
} Component;

typedef struct { /* IAudioProcessor */
    Unknown unknown;
    Result (*set_speakers)(void *, Speakers *inputs, int32_t, Speakers *outputs, int32_t);
    Result (*speakers)(void *, int32_t direction, int32_t index, Speakers *);
    Result (*takes_samples)(void *, int32_t sample_type);
    uint32_t (*latency)(void *);
    Result (*set_up)(void *, Setup *);
    Result (*set_processing)(void *, uint8_t on);
    Result (*process)(void *, Block *);
    uint32_t (*tail)(void *);
} Processor;

typedef struct { /* IEditController. Values are normalised, from 0 to 1. */
    Unknown unknown;
    Result (*initialise)(void *, void *host);
    Result (*terminate)(void *);
    Result (*load_component)(void *, Stream *);
    Result (*load)(void *, Stream *);
    Result (*save)(void *, Stream *);
    int32_t (*parameter_count)(void *);
    Result (*parameter_info)(void *, int32_t index, ParameterInfo *);
    Result (*to_text)(void *, uint32_t id, double value, Wide *text);
    Result (*from_text)(void *, uint32_t id, Wide *text, double *value);
    double (*to_plain)(void *, uint32_t id, double value);
    double (*from_plain)(void *, uint32_t id, double plain);
    double (*value)(void *, uint32_t id);
    Result (*set_value)(void *, uint32_t id, double value);
    Result (*set_handler)(void *, void *handler);
    void *(*create_view)(void *, const char *name);
} Controller;

typedef struct { /* IProcessContextRequirements */
    Unknown unknown;
    uint32_t (*needs)(void *);
} Requirements;
