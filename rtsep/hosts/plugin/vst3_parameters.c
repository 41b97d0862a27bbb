/* The VST3 plugin's parameters: a gain per source, then bypass. Their ids are their places.
 *
 * Hosts deal in values from 0 to 1. A plain value is in dB, or 0 or 1 for bypass. */

#include <stdio.h>

static const Wide source_names[][NAME_UNITS] = SOURCE_NAMES;
enum { SOURCES = COUNT(source_names), BYPASS = SOURCES, PARAMETERS };
static const float starting_plain[PARAMETERS] = STARTING_GAINS_DB;

static void widen(Wide *to, const char *ascii) {
    while ((*to++ = *ascii++)) {}
}

static double clamped(double value) { return value > 0 ? value < 1 ? value : 1 : 0; } /* NaN is 0 */

/* In whole hundredths, so that a host's rounding cannot lift 0 dB above unity. */
static double to_plain(void *unused, uint32_t id, double value) {
    if (id == BYPASS)
        return value >= 0.5;
    return (int)(clamped(value) * (HIGHEST_DB - LOWEST_DB) * 100 + 0.5) / 100.0 + LOWEST_DB;
}

static double from_plain(void *unused, uint32_t id, double plain) {
    return clamped(id == BYPASS ? plain : (plain - LOWEST_DB) / (HIGHEST_DB - LOWEST_DB));
}

static int32_t parameter_count(void *unused) { return PARAMETERS; }

static Result parameter_info(void *unused, int32_t index, ParameterInfo *info) {
    if (index < 0 || index >= PARAMETERS)
        return INVALID;
    double value = from_plain(NULL, index, starting_plain[index]);
    *info = (ParameterInfo){.id = index, .starting_value = value, .flags = CAN_AUTOMATE};
    if (index == BYPASS) {
        widen(info->title, "Bypass");
        info->steps = 1;
        info->flags |= IS_BYPASS;
    } else {
        memcpy(info->title, source_names[index], sizeof info->title);
        widen(info->units, "dB");
    }
    memcpy(info->short_title, info->title, sizeof info->title);
    return OK;
}

/* Text is made and read by hand, because the C library's decimal mark is the host's locale's. */
static Result to_text(void *unused, uint32_t id, double value, Wide *text) {
    double plain = to_plain(NULL, id, value);
    int tenths = (int)((plain < 0 ? -plain : plain) * 10 + 0.5);
    char number[32];
    snprintf(number, sizeof number, "%s%d.%d", plain < 0 && tenths ? "-" : "", tenths / 10,
             tenths % 10);
    widen(text, id == BYPASS ? (plain ? "On" : "Off") : number);
    return id < PARAMETERS ? OK : INVALID;
}

static int starts_with(const Wide *text, const char *lower_case) {
    while (*lower_case && (*text | 0x20) == *lower_case)
        text++, lower_case++;
    return !*lower_case;
}

/* It takes a point or a comma, either minus sign, and "on", "off" and "-inf". */
static Result from_text(void *unused, uint32_t id, Wide *text, double *value) {
    while (*text == ' ')
        text++;
    int negative = *text == '-' || *text == 0x2212;
    text += negative || *text == '+';
    int is_on = id == BYPASS && starts_with(text, "on");
    if (is_on || starts_with(text, negative ? "inf" : "off")) {
        *value = is_on;
        return OK;
    }
    double digits = 0, divisor = 1;
    int count = 0;
    for (int in_fraction = 0;; text++) {
        if (*text >= '0' && *text <= '9') {
            digits = 10 * digits + (*text - '0');
            divisor *= in_fraction ? 10 : 1;
            count++;
        } else if ((*text == '.' || *text == ',') && !in_fraction)
            in_fraction = 1;
        else
            break;
    }
    if (!count || id >= PARAMETERS)
        return REFUSED;
    *value = from_plain(NULL, id, (negative ? -digits : digits) / divisor);
    return OK;
}

/* Automation is straight lines between points, from the value that stood `before` the block. */
static double curve_at(Curve *curve, int32_t frame, double before) {
    int32_t count = (*curve)->count(curve), earlier = -1, later;
    double value;
    for (int32_t i = 0; i < count && (*curve)->point(curve, i, &later, &value) == OK; i++) {
        if (later > frame)
            return before + (value - before) * (frame - earlier) / (later - earlier);
        earlier = later, before = value;
    }
    return before;
}
