/* How a file was made, as one XML element:
 *     <smearctl><fingerprint>F</fingerprint><stages>...</stages><previous>...</previous></smearctl>
 * <previous> holds the history of the gauge input, if that had one. After it, <previous-source> may hold
 * that of a stored source. Either is empty once it has grown too long. A history of links that may be cut
 * short has <unflowed/> after the fingerprint, if that is so. One of links whose open-SF boundary no longer
 * shows has <open-sf/> there. */
#pragma once

#include "io/field_writer.h"

#define HISTORY_START "<smearctl><fingerprint>"
#define HISTORY_RECORD "smearctl-history"
/* Where there is no room for XML, a header holds this, the fingerprint and the note of the input. */
#define SHORT_HISTORY_START "smearctl "

/* The caller frees each history. */
char *history_compose(const struct file_description *description);
char *history_of_fingerprint(const char *fingerprint, bool is_unflowed);

/* A copy of the history within `text`, which may be NULL; only its fingerprint if it is cut or damaged; NULL
 * if there is none. */
char *history_extract(const char *text);

/* Of a history or NULL. */
bool history_says_open_sf(const char *history);
/* Whether the last gauge fixing in both is one and the same: of one job, after the same stages. */
bool histories_share_gauge(const char *one, const char *other);
