#include "io/ancestry.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const kinds[] = {[CHECKSUM_NONE] = "none",
                                    [CHECKSUM_SCIDAC] = "scidac",
                                    [CHECKSUM_MILC] = "milc",
                                    [CHECKSUM_NERSC] = "nersc"};

static bool file_checksums_equal(struct file_checksum a, struct file_checksum b) {
    return a.kind != CHECKSUM_NONE && a.kind == b.kind && a.is_regauged == b.is_regauged &&
           checksums_equal(a.sum, b.sum);
}

struct ancestry ancestry_through(struct file_checksum input, const struct ancestry *older) {
    struct ancestry ancestry = {{input}};
    for (int i = 0; i < MAX_ANCESTORS && older->files[i].kind != CHECKSUM_NONE; i++)
        ancestry.files[i + 1 < MAX_ANCESTORS ? i + 1 : i] = older->files[i];
    return ancestry;
}

struct ancestry ancestry_regauged(struct ancestry ancestry) {
    for (int i = 0; i < MAX_ANCESTORS; i++)
        ancestry.files[i].is_regauged = ancestry.files[i].kind != CHECKSUM_NONE;
    return ancestry;
}

bool ancestry_includes(const struct ancestry *ancestry, struct file_checksum file) {
    for (int i = 0; i < MAX_ANCESTORS; i++)
        if (file_checksums_equal(ancestry->files[i], file))
            return true;
    return false;
}

static void print_note(char *note, struct file_checksum file) {
    snprintf(note, NOTE_LENGTH + 1, "%08x %08x %c%-5.5s", file.sum.a, file.sum.b,
             file.is_regauged ? toupper(*kinds[file.kind]) : *kinds[file.kind], kinds[file.kind] + 1);
}

struct ancestry_text ancestry_text(const struct ancestry *ancestry) {
    struct ancestry_text text;
    print_note(text.input, ancestry->files[0]);
    for (int i = 1; i < MAX_ANCESTORS; i++) {
        char *note = text.earlier + (i - 1) * (NOTE_LENGTH + 1);
        print_note(note, ancestry->files[i]);
        note[NOTE_LENGTH] = i + 1 < MAX_ANCESTORS ? ' ' : '\0';
    }
    return text;
}

void ancestry_parse(struct ancestry *ancestry, int first, const char *text) {
    for (int i = first; i < MAX_ANCESTORS; i++) {
        char *end;
        struct checksum sum;
        sum.a = (uint32_t)strtoul(text, &end, 16);
        sum.b = (uint32_t)strtoul(end, &end, 16);
        text = end + strspn(end, " ");
        size_t kind = 0;
        while (kind < COUNT_OF(kinds) && strncasecmp(text, kinds[kind], strlen(kinds[kind])) != 0)
            kind++;
        if (kind == COUNT_OF(kinds))
            return;
        ancestry->files[i] = (struct file_checksum){(enum checksum_kind)kind, sum, *text != *kinds[kind]};
        text += strlen(kinds[kind]);
    }
}
