#include "base/suggest.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

enum { LONGEST_WORD = 40 };

/* Insertions, deletions and replacements, blind to letter case. */
static size_t edit_distance(const char *word, const char *known) {
    size_t length = strlen(word), row[LONGEST_WORD + 1];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *known; known++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced =
                diagonal + (tolower((unsigned char)*known) != tolower((unsigned char)word[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void suggestion_consider(struct suggestion *suggestion, const char *known) {
    size_t length = strlen(suggestion->word);
    if (length > LONGEST_WORD)
        return;
    size_t distance = edit_distance(suggestion->word, known);
    int near =
        distance <= (length + 3) / 3 || (length >= 3 && strncasecmp(suggestion->word, known, length) == 0);
    if (near && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = known;
        suggestion->distance = distance;
    }
}
