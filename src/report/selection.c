#include "report/selection.h"

#include "base/memory.h"

#include <fnmatch.h>
#include <string.h>

/* Takes `text`. */
static bool matches(const char *pattern, char *text) {
    bool is_match = fnmatch(pattern, text, 0) == 0;
    free(text);
    return is_match;
}

static bool term_matches(const char *term, json_t *name) {
    const char *axis, *event = record_text(name, "event"), *key = record_text(name, "key");
    bool is_match = matches(term, text_copy(event)) || matches(term, text_copy(key)) ||
                    matches(term, text_format("%s.%s", event, key)) ||
                    matches(term, text_copy(record_text(name, "label")));
    json_t *value;
    json_object_foreach(name, axis, value) {
        if (is_match || strcmp(axis, "key") == 0 || !strchr(term, '='))
            break;
        /* Numbers are as the table prints them, and whole ones also as JSON does. */
        double number = json_number_value(value);
        is_match = !json_is_number(value) ? matches(term, text_format("%s=%s", axis, record_text(name, axis)))
                                          : matches(term, text_format("%s=%.12g", axis, number)) ||
                                                matches(term, text_format("%s=%.12g.0", axis, number));
    }
    return is_match;
}

static bool pattern_matches(const char *pattern, json_t *name) {
    char *terms = text_copy(pattern);
    bool is_match = true;
    for (char *rest = terms; is_match && rest;)
        is_match = term_matches(strsep(&rest, ","), name);
    free(terms);
    return is_match;
}

void select_rows(struct averages *averages, size_t count, const char *const *patterns, bool *has_matched) {
    bool *is_kept = allocate(averages_count(averages), sizeof *is_kept);
    for (size_t row = 0; row < averages_count(averages); row++) {
        json_t *name = averages_name(averages, row);
        for (size_t i = 0; i < count; i++)
            if (pattern_matches(patterns[i], name))
                is_kept[row] = has_matched[i] = true;
        json_decref(name);
    }
    averages_select(averages, is_kept);
    free(is_kept);
}

/* Of a label's rows, each takes the first with the fewest steps of link smearing, or the last with the most.
 */
static const struct headline {
    const char *event, *key;
    bool takes_fewest;
} headline_rows[] = {
    {"scale", "t0", false},
    {"scale", "w0", false},
    {"r0", "value", false},
    {"flow", "susceptibility", false},
    {"topology", "susceptibility", false},
    {"plaquette", "total", true},
    {"polyakov", "abs", true},
    {"polyakov", "susceptibility", true},
    {"polyakov", "binder", true},
    {"radius", "rms", false},
};

static bool takes_headline(const struct averages *averages, const struct headline *headline,
                           const json_t *name, const json_t *holder) {
    if (!record_is(name, headline->event) || strcmp(record_text(name, "key"), headline->key) != 0 ||
        strpbrk(record_text(name, "direction"), "xyz"))
        return false;
    if (!holder)
        return true;
    json_t *held = averages_name(averages, (size_t)json_integer_value(holder));
    bool has_fewer = record_count(name, "step") < record_count(held, "step");
    json_decref(held);
    return has_fewer == headline->takes_fewest;
}

/* By the place in `headline_rows`: an object with the index of each label's row. */
static json_t *find_headlines(const struct averages *averages) {
    json_t *found = json_array();
    while (json_array_size(found) < COUNT_OF(headline_rows))
        json_array_append_new(found, json_object());
    for (size_t row = 0; row < averages_count(averages); row++) {
        json_t *name = averages_name(averages, row);
        const char *label = record_text(name, "label");
        for (size_t i = 0; i < COUNT_OF(headline_rows); i++)
            if (takes_headline(averages, &headline_rows[i], name,
                               json_object_get(json_array_get(found, i), label)))
                json_object_set_new(json_array_get(found, i), label, json_integer((json_int_t)row));
        json_decref(name);
    }
    return found;
}

size_t *order_rows(const struct averages *averages, size_t *headlines) {
    size_t *order = allocate(averages_count(averages), sizeof *order), count = 0;
    bool *is_placed = allocate(averages_count(averages), sizeof *is_placed);
    json_t *found = find_headlines(averages), *row;
    const char *label;
    for (size_t i = 0; i < COUNT_OF(headline_rows); i++)
        json_object_foreach(json_array_get(found, i), label, row) {
            order[count] = (size_t)json_integer_value(row);
            is_placed[order[count++]] = true;
        }
    *headlines = count;
    for (size_t i = 0; i < averages_count(averages); i++)
        if (!is_placed[i])
            order[count++] = i;
    json_decref(found);
    free(is_placed);
    return order;
}
