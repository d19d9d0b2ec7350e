#include "io/history.h"

#include "base/memory.h"
#include "io/source.h"
#include "io/tags.h"

#include <libxml/parser.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Older generations are dropped beyond these, before a history outgrows what parsers accept. */
enum { MAX_PREVIOUS_BYTES = 1 << 15, MAX_GENERATIONS = 32 };

static bool has_room_for(const char *previous) {
    int generations = 0;
    for (const char *at = previous; (at = strstr(at, "<smearctl>")); at++)
        generations++;
    return generations < MAX_GENERATIONS && strlen(previous) <= MAX_PREVIOUS_BYTES;
}

char *history_compose(const struct file_description *description) {
    const char *previous = description->input_history;
    bool keep = previous && has_room_for(previous);
    return text_format(HISTORY_START "%s</fingerprint><stages>%s</stages>%s%s%s</smearctl>",
                       description->fingerprint, description->stages, keep ? "<previous>" : "",
                       keep ? previous : "", keep ? "</previous>" : "");
}

char *history_of_fingerprint(const char *fingerprint) {
    return text_format(HISTORY_START "%s</fingerprint></smearctl>", fingerprint);
}

char *history_extract(const char *text) {
    const char *start = strstr(text, HISTORY_START);
    if (!start)
        return NULL;
    xmlDoc *document = xmlReadMemory(start, (int)strlen(start), NULL, "UTF-8",
                                     XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    if (document) {
        xmlFreeDoc(document);
        return text_copy(start);
    }
    /* A history that was cut short still tells its job. */
    char fingerprint[VALUE_BYTES];
    if (!tag_text(start, "fingerprint", fingerprint) || fingerprint[strspn(fingerprint, "0123456789abcdef")])
        return NULL;
    return history_of_fingerprint(fingerprint);
}

void history_input_note(const struct file_closing *closing, char note[INPUT_NOTE_LENGTH + 1]) {
    static const char kinds[][7] = {[CHECKSUM_NONE] = "none  ",
                                    [CHECKSUM_SCIDAC] = "scidac",
                                    [CHECKSUM_MILC] = "milc  ",
                                    [CHECKSUM_NERSC] = "nersc "};
    snprintf(note, INPUT_NOTE_LENGTH + 1, "%08x %08x %.6s", closing->input_checksum.a,
             closing->input_checksum.b, kinds[closing->input_checksum_kind]);
}

/* Looks at the bytes only, so that a file of ours is known even when it is truncated. */
bool file_written_by(const char *path, const char *fingerprint) {
    enum { FINGERPRINT_WITHIN = 4096 };
    static const char *const marks[] = {HISTORY_START, SHORT_HISTORY_START};
    struct failure ignored = {0};
    struct source source;
    const char *mark = NULL;
    bool same = false;
    if (source_open(&source, path, &ignored) && !source.is_pipe &&
        source_extend_head(&source, FINGERPRINT_WITHIN, &ignored))
        for (size_t i = 0; !mark && i < COUNT_OF(marks); i++) {
            char *expected = text_format("%s%s", marks[i], fingerprint);
            mark = memmem(source.head, source.head_bytes, marks[i], strlen(marks[i]));
            same = mark && mark == memmem(source.head, source.head_bytes, expected, strlen(expected));
            free(expected);
        }
    source_close(&source);
    return same;
}
