#include "stage/source/source_settings.h"

#include "base/memory.h"
#include "base/real_text.h"
#include "job/parameters.h"
#include "job/placeholders.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_SOURCE_COUNT = 1000000 };

/* The kinds that take each attribute. */
enum { NOISE_KINDS = 1 << SOURCE_Z2 | 1 << SOURCE_Z4 };
static const struct {
    const char *name;
    int kinds;
} attributes[] = {
    {"at", 1 << SOURCE_POINT},
    {"positions", 1 << SOURCE_POINT},
    {"grid", 1 << SOURCE_POINT},
    {"seed", 1 << SOURCE_POINT | NOISE_KINDS},
    {"count", 1 << SOURCE_POINT | NOISE_KINDS},
    {"t", 1 << SOURCE_WALL | NOISE_KINDS},
    {"momentum", 1 << SOURCE_WALL},
    {"sites", 1 << SOURCE_WALL},
    {"dilution", NOISE_KINDS},
    {"diagonal", NOISE_KINDS},
    {"file", 1 << SOURCE_FILE},
    {"other-links", 1 << SOURCE_FILE},
};

static bool refuse_foreign_attributes(const struct stage *stage, struct failure *failure) {
    enum source_kind kind = source_set_of(stage)->kind;
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (!(attributes[i].kinds >> kind & 1) && element_text(stage->element, attributes[i].name))
            return element_fail(stage->element, failure, "takes no %s with type=\"%s\"", attributes[i].name,
                                source_kinds[kind]);
    return true;
}

static void note_positions(struct stage *stage, const char *name) {
    const struct source_set *set = source_set_of(stage);
    json_t *list = json_array();
    for (size_t i = 0; i < set->positions.count; i++) {
        const int *at = set->positions.at[i];
        json_array_append_new(list, set->kind == SOURCE_POINT
                                        ? json_pack("[iiii]", at[0], at[1], at[2], at[TIME])
                                        : json_integer(at[TIME]));
    }
    json_object_set_new(stage->resolved, name, list);
}

static bool read_inline_positions(struct stage *stage, const char *name, int coordinates,
                                  struct failure *failure) {
    struct source_set *set = source_set_of(stage);
    if (!element_require(stage->element, name, failure))
        return false;
    struct failure cause = {0};
    if (!positions_parse(element_text(stage->element, name), coordinates, &set->positions, &cause))
        return element_fail(stage->element, failure, "%s: %s", name, cause.message);
    note_positions(stage, name);
    set->on_slice = true;
    return true;
}

/* A file that serves every configuration is part of the job, and is read with it. */
static bool read_position_file(struct stage *stage, struct failure *failure) {
    struct source_set *set = source_set_of(stage);
    set->on_slice = true;
    if (!parameter_path(stage, "positions", 0, &stage->input, failure))
        return false;
    if (stage->placeholders)
        return true;
    struct failure cause = {0};
    char *path = placeholders_fill(stage->input, &(struct placeholder_values){0}, &cause);
    bool ok = path && positions_read(path, &set->positions, &cause);
    free(path);
    note_positions(stage, "at");
    return ok || element_fail(stage->element, failure, "positions: %s", cause.message);
}

static bool read_seed(struct stage *stage, struct failure *failure) {
    stage->draws_noise = true;
    return parameter_integer(stage, "seed", 0, LONG_MAX, &source_set_of(stage)->seed, failure);
}

static bool read_grid(struct stage *stage, struct failure *failure) {
    int *grid = source_set_of(stage)->grid;
    double counts[DIRECTIONS], points = 1;
    if (!element_reals(stage->element, "grid", DIRECTIONS, counts, failure))
        return false;
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        points *= counts[mu];
        if (counts[mu] < 1 || counts[mu] != floor(counts[mu]) || points > MAX_SOURCE_COUNT)
            return element_fail_value(
                stage->element, "grid",
                "give the number of points along x, y, z and t: each 1 or more, and 1000000 at most in all",
                failure);
        grid[mu] = (int)counts[mu];
    }
    json_object_set_new(stage->resolved, "grid", json_pack("[iiii]", grid[0], grid[1], grid[2], grid[TIME]));
    return true;
}

static bool read_points(struct stage *stage, struct failure *failure) {
    enum { AT, POSITIONS, COUNT, GRID };
    static const char *const ways[] = {"at", "positions", "count", "grid", NULL};
    struct source_set *set = source_set_of(stage);
    int way = 0;
    if (!parameter_one_of(stage, ways,
                          "at (\"x y z t; ...\"), positions (a file), count (random points) and grid", &way,
                          failure))
        return false;
    if (way == AT || way == POSITIONS)
        return parameter_refuse(stage, "seed", "for positions that are given; it goes with count or grid",
                                failure) &&
               (way == AT ? read_inline_positions(stage, "at", DIRECTIONS, failure)
                          : read_position_file(stage, failure));
    set->on_slice = stage->sources_need_lattice = true;
    return read_seed(stage, failure) && (way == GRID ? read_grid(stage, failure)
                                                     : parameter_integer(stage, "count", 1, MAX_SOURCE_COUNT,
                                                                         &set->drawn_points, failure));
}

/* The defaults are not noted, so that a plain wall keeps its fingerprint and history. */
static bool read_wall(struct stage *stage, struct failure *failure) {
    static const char *const sites[] = {"all", "even", "odd", "corner", NULL};
    struct source_set *set = source_set_of(stage);
    double *k = set->wall.momentum;
    if (!read_inline_positions(stage, "t", 1, failure) ||
        !element_reals(stage->element, "momentum", SPACE_DIRECTIONS, k, failure))
        return false;
    if (k[0] != 0 || k[1] != 0 || k[2] != 0) {
        json_object_set_new(stage->resolved, "momentum", json_pack("[fff]", k[0], k[1], k[2]));
        set->momentum =
            text_format("%s %s %s", real_text(k[0]).text, real_text(k[1]).text, real_text(k[2]).text);
    }
    set->wall.sites = (enum wall_sites)parameter_added_keyword(stage, "sites", sites, WALL_ALL);
    set->sites = set->wall.sites == WALL_ALL ? NULL : sites[set->wall.sites];
    return true;
}

/* As a set; empty for any other word. */
static unsigned index_named(const char *word) {
    for (int i = 0; index_names[i]; i++)
        if (strcasecmp(word, index_names[i]) == 0)
            return 1U << i;
    return strcasecmp(word, "colour") == 0 ? INDEX_COLOR : 0;
}

/* None is not noted, so that plain noise keeps its fingerprint. */
static bool read_indices(struct stage *stage, const char *name, unsigned allowed, unsigned *indices,
                         struct failure *failure) {
    const char *text = element_text(stage->element, name);
    char *words = text_copy(text ? text : ""), *rest = words;
    bool is_known = true;
    for (const char *word; (word = strtok_r(rest, " \t\r\n,;", &rest));) {
        is_known = is_known && index_named(word) & allowed;
        *indices |= index_named(word);
    }
    free(words);
    if (!is_known)
        return element_fail(stage->element, failure, "%s=\"%.60s\": give any of \"%s\"", name, text,
                            index_text(allowed).text);
    if (*indices & INDEX_SPIN && source_set_of(stage)->spins == 1)
        return element_fail_value(stage->element, name, "a source with spins=\"1\" has no spin", failure);
    if (*indices)
        json_object_set_new(stage->resolved, name, json_string(index_text(*indices).text));
    return true;
}

static bool read_noise(struct stage *stage, struct failure *failure) {
    struct source_set *set = source_set_of(stage);
    if (!read_seed(stage, failure) ||
        !parameter_optional_integer(stage, "count", 1, MAX_SOURCE_COUNT, &set->count, failure) ||
        (element_text(stage->element, "t") && !read_inline_positions(stage, "t", 1, failure)) ||
        !read_indices(stage, "dilution", INDEX_SPIN | INDEX_COLOR | INDEX_PARITY | INDEX_TIME, &set->diluted,
                      failure) ||
        !read_indices(stage, "diagonal", INDEX_SPIN | INDEX_COLOR, &set->diagonal, failure))
        return false;
    if (set->diluted & INDEX_TIME && !set->on_slice)
        set->on_slice = stage->sources_need_lattice = true;
    return !(set->diluted & set->diagonal) ||
           element_fail(stage->element, failure,
                        "has \"%s\" in both dilution, which gives each field its own noise, and diagonal, "
                        "which gives all the same; choose one",
                        index_text(set->diluted & set->diagonal).text);
}

bool read_source(struct stage *stage, struct failure *failure) {
    struct source_set *set = source_set_of(stage);
    set->kind = (enum source_kind)parameter_keyword(stage, "type", source_kinds, SOURCE_POINT);
    set->count = 1;
    if (!refuse_foreign_attributes(stage, failure))
        return false;
    static const char *const choices[] = {"refuse", "allow", NULL};
    set->allows_other_links = element_keyword(stage->element, "other-links", choices, 0);
    long spins = 4;
    if (set->kind != SOURCE_FILE || element_text(stage->element, "spins")) {
        if (!parameter_optional_integer(stage, "spins", 1, 4, &spins, failure))
            return false;
        set->spins = (int)spins;
    }
    if (source_is_unit(set))
        set->diagonal = spins > 1 ? INDEX_SPIN | INDEX_COLOR : INDEX_COLOR;
    if (set->kind == SOURCE_FILE)
        return parameter_path(stage, "file", 1U << PLACEHOLDER_SOURCE, &stage->input, failure);
    if (set->kind == SOURCE_POINT)
        return read_points(stage, failure);
    return set->kind == SOURCE_WALL ? read_wall(stage, failure) : read_noise(stage, failure);
}

void release_source_set(struct stage *stage) {
    free(source_set_of(stage)->positions.at);
    free(source_set_of(stage)->momentum);
}
