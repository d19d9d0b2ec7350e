#include "io/history.h"

#include "base/memory.h"
#include "io/byte_source.h"
#include "io/tags.h"

#include <libxml/parser.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Older generations are dropped beyond these, before a history outgrows what parsers accept. */
enum { MAX_PREVIOUS_BYTES = 1 << 15, MAX_GENERATIONS = 32 };

/* A NERSC header has room for this much. */
enum { NEVER_CUT_BYTES = 4096 };

#define UNFLOWED "<unflowed/>"
#define OPEN_SF "<open-sf/>"
#define GAUGE_FIX "<gauge-fix "

static bool has_room_for(const char *previous) {
    int generations = 0;
    for (const char *at = previous; (at = strstr(at, "<smearctl>")); at++)
        generations++;
    return generations < MAX_GENERATIONS && strlen(previous) <= MAX_PREVIOUS_BYTES;
}

static char *nested(const char *tag, const char *history) {
    if (!history)
        return text_copy("");
    return has_room_for(history) ? text_format("<%s>%s</%s>", tag, history, tag) : text_format("<%s/>", tag);
}

char *history_compose(const struct file_description *description) {
    const struct field_file *input = description->input, *stored = description->stored;
    const char *previous = input ? input->history : NULL;
    char *of_links = nested("previous", previous);
    char *of_source = nested("previous-source", stored ? stored->history : NULL);
    bool may_be_cut = (previous && !has_room_for(previous)) ||
                      strlen(description->stages) + strlen(of_links) > NEVER_CUT_BYTES;
    char *history =
        text_format(HISTORY_START "%s</fingerprint>%s%s<stages>%s</stages>%s%s</smearctl>",
                    description->fingerprint, may_be_cut && description->is_unflowed ? UNFLOWED : "",
                    description->hides_open_sf ? OPEN_SF : "", description->stages, of_links, of_source);
    free(of_links);
    free(of_source);
    return history;
}

char *history_of_fingerprint(const char *fingerprint, bool is_unflowed) {
    return text_format(HISTORY_START "%s</fingerprint>%s</smearctl>", fingerprint,
                       is_unflowed ? UNFLOWED : "");
}

char *history_extract(const char *text) {
    static const char closing[] = "</smearctl>";
    const char *start = text ? strstr(text, HISTORY_START) : NULL, *end = start;
    if (!start)
        return NULL;
    for (const char *at = start; (at = strstr(at, closing)); end = at)
        at += strlen(closing);
    xmlDoc *document = xmlReadMemory(start, (int)(end - start), NULL, "UTF-8",
                                     XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    if (document) {
        xmlFreeDoc(document);
        return text_format("%.*s", (int)(end - start), start);
    }
    /* A history that was cut short still tells its job. */
    char fingerprint[VALUE_BYTES];
    if (!tag_text(start, "fingerprint", fingerprint) || fingerprint[strspn(fingerprint, "0123456789abcdef")])
        return NULL;
    const char *after = start + strlen(HISTORY_START) + strlen(fingerprint);
    return history_of_fingerprint(fingerprint, strstr(after, "</fingerprint>" UNFLOWED) == after);
}

/* Looks at the bytes only, so that a file of ours is known even when it is truncated. A solver's records may
 * quote an older history before the record that holds the file's own. */
bool file_written_by(const char *path, const char *fingerprint) {
    enum { FINGERPRINT_WITHIN = 1 << 18 };
    static const char *const marks[] = {HISTORY_START, SHORT_HISTORY_START};
    struct failure ignored = {0};
    struct byte_source source;
    const char *mark = NULL;
    bool same = false;
    if (byte_source_open(&source, path, &ignored) && !source.is_pipe &&
        byte_source_extend_head(&source, FINGERPRINT_WITHIN, &ignored)) {
        const unsigned char *own =
            memmem(source.head, source.head_bytes, HISTORY_RECORD, sizeof HISTORY_RECORD);
        const unsigned char *from = own ? own : source.head;
        size_t bytes = source.head_bytes - (size_t)(from - source.head);
        for (size_t i = 0; !mark && i < COUNT_OF(marks); i++) {
            char *expected = text_format("%s%s", marks[i], fingerprint);
            mark = memmem(from, bytes, marks[i], strlen(marks[i]));
            same = mark && mark == memmem(from, bytes, expected, strlen(expected));
            free(expected);
        }
    }
    byte_source_close(&source);
    return same;
}

bool history_says_open_sf(const char *history) {
    return history && strstr(history, OPEN_SF);
}

/* The last match that begins before `end`. */
static const char *last_before(const char *text, const char *end, const char *match) {
    const char *last = NULL;
    for (; (text = strstr(text, match)) && text < end; text++)
        last = text;
    return last;
}

/* A new string: the fingerprint of the latest job that fixed the gauge, and its stages until then; or NULL.
 */
static char *gauge_of(const char *history) {
    const char *fixing = history ? strstr(history, GAUGE_FIX) : NULL,
               *end = fixing ? strstr(fixing, "</stages>") : NULL;
    const char *start = end ? last_before(history, fixing, HISTORY_START) : NULL;
    const char *stages = start ? last_before(start, fixing, "<stages>") : NULL;
    if (!stages)
        return NULL;
    fixing = last_before(fixing, end, GAUGE_FIX);
    start += strlen(HISTORY_START);
    return text_format("%.*s%.*s", (int)strcspn(start, "<"), start,
                       (int)(fixing - stages) + (int)strcspn(fixing, ">"), stages);
}

bool histories_share_gauge(const char *one, const char *other) {
    char *first = gauge_of(one), *second = gauge_of(other);
    bool same = first && second && strcmp(first, second) == 0;
    free(first);
    free(second);
    return same;
}
