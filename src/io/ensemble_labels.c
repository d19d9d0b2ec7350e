#include "io/ensemble_labels.h"

#include "base/memory.h"

#include <string.h>

#define UNKNOWN "unknown"

static void read_name(char name[VALUE_BYTES], const char *text, const char *key, const char *tag) {
    char value[VALUE_BYTES];
    if (!*name && (line_value(text, key, value) || tag_text(text, tag, value)) && strcmp(value, UNKNOWN) != 0)
        memcpy(name, value, strlen(value) + 1);
}

void ensemble_labels_read(struct ensemble_labels *labels, const char *text) {
    char number[VALUE_BYTES] = "";
    read_name(labels->id, text, "ENSEMBLE_ID", "ensemble_id");
    read_name(labels->label, text, "ENSEMBLE_LABEL", "ensemble_label");
    read_name(number, text, "SEQUENCE_NUMBER", "sequence_number");
    read_name(number, text, "trajectory nr", "trajectory");
    if (labels->sequence_number == 0)
        parse_integers(number, &labels->sequence_number, 1);
}

bool ensemble_labels_known(const struct ensemble_labels *labels) {
    return *labels->id || *labels->label || labels->sequence_number > 0;
}

static void print_name(FILE *out, const char *key, const char *name) {
    fprintf(out, "%s = ", key);
    for (const char *letter = *name ? name : UNKNOWN; *letter; letter++)
        fputc(*letter == '=' ? ':' : *letter, out);
    fputc('\n', out);
}

/* Other readers depend on a SEQUENCE_NUMBER above 0. */
void ensemble_labels_print(const struct ensemble_labels *labels, FILE *out) {
    print_name(out, "ENSEMBLE_ID", labels->id);
    print_name(out, "ENSEMBLE_LABEL", labels->label);
    fprintf(out, "SEQUENCE_NUMBER = %d\n", labels->sequence_number > 0 ? labels->sequence_number : 1);
}

char *xlf_info_without_plaquette(const char *xlf_info) {
    static const char closing[] = "</plaquette>";
    const char *start = strstr(xlf_info, "<plaquette>"), *end = start ? strstr(start, closing) : NULL;
    if (end)
        return text_format("%.*s%s", (int)(start - xlf_info), xlf_info, end + strlen(closing));
    start = strstr(xlf_info, "plaquette");
    if (!start)
        return text_copy(xlf_info);
    return text_format("%.*s%s", (int)(start - xlf_info), xlf_info, strchrnul(start, '\n'));
}
