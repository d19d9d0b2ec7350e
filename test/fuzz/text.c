/* The small languages: position files and lists, numbers, placeholders, and the values of options. */
#include "target.h"

#include "base/memory.h"
#include "cli/options.h"
#include "job/numbers.h"
#include "job/placeholders.h"
#include "job/positions.h"

#include <string.h>

#define NO_FAILURE (&(struct failure){0})

static void read_positions(const char *path, const char *text) {
    struct positions positions;
    if (positions_read(path, &positions, NO_FAILURE))
        free(positions.at);
    if (positions_parse(text, DIRECTIONS, &positions, NO_FAILURE))
        free(positions.at);
    if (positions_parse(text, 1, &positions, NO_FAILURE))
        free(positions.at);
}

static void read_placeholders(const char *text) {
    const char *texts[] = {"OUT=out/{name}", text};
    struct definitions definitions = {COUNT_OF(texts), texts};
    if (!placeholders_check_definitions(definitions, NO_FAILURE))
        definitions.count--;
    free(placeholders_define(text, definitions, false, NO_FAILURE));
    char *pattern = placeholders_define(text, definitions, true, NO_FAILURE);
    unsigned used;
    if (pattern && placeholders_check(pattern, ~0U, &used, NO_FAILURE))
        free(placeholders_fill(pattern, &(struct placeholder_values){.name = text}, NO_FAILURE));
    free(pattern);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    read_positions(path_holding(data, size), text);
    read_placeholders(text);
    double reals[SPACE_DIRECTIONS];
    numbers_parse(text, 1, reals, NO_FAILURE);
    numbers_parse(text, SPACE_DIRECTIONS, reals, NO_FAILURE);
    option_real(text, reals, NO_FAILURE);
    option_size(text, &(size_t){0}, NO_FAILURE);
    option_dims(text, (int[DIRECTIONS]){0}, NO_FAILURE);
    free(text);
    return 0;
}
