#include "field/history.h"

#include "base/memory.h"
#include "base/real_text.h"
#include "job/parameters.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Keywords and numbers only, so nothing needs escaping. */
static void print_value(FILE *out, const json_t *value) {
    if (json_is_string(value))
        fputs(json_string_value(value), out);
    if (json_is_integer(value))
        fprintf(out, "%lld", (long long)json_integer_value(value));
    if (json_is_real(value))
        fputs(real_text(json_real_value(value)).text, out);
    for (size_t i = 0; i < json_array_size(value); i++) {
        fputs(i ? " " : "", out);
        print_value(out, json_array_get(value, i));
    }
}

static void print_stage(FILE *out, const struct stage *stage) {
    fprintf(out, "<%s", stage->type->name);
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(stage->resolved, name, value) {
        if (strcmp(name, "stage") == 0 || strcmp(name, "label") == 0 || strcmp(name, "equivalent") == 0 ||
            names_output(stage, name))
            continue;
        fprintf(out, " %s=\"", name);
        print_value(out, value);
        fputc('"', out);
    }
    fputs(parameter_allows_unstable(stage) ? " unstable=\"allow\"/>" : "/>", out);
}

/* Those after `start`, up to `last`. There can be too many to recurse over. */
static void print_entries(FILE *out, const struct history *start, const struct history *last) {
    size_t count = 0;
    for (const struct history *entry = last; entry != start; entry = entry->before)
        count++;
    struct history *entries = allocate(count, sizeof *entries);
    for (size_t i = count; last != start; last = last->before)
        entries[--i] = *last;
    for (const struct history *entry = entries; entry < entries + count; entry++) {
        if (entry->stage) {
            print_stage(out, entry->stage);
        } else {
            fprintf(out, "<repeat times=\"%ld\">", entry->times);
            print_entries(out, entry->before, entry->turn);
            fputs("</repeat>", out);
        }
    }
    free(entries);
}

char *history_text(const struct history *history) {
    char *text = NULL;
    size_t size;
    FILE *out = required(open_memstream(&text, &size));
    print_entries(out, NULL, history);
    return required(fclose(out) == 0 ? text : NULL);
}
