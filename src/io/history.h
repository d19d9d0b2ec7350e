/* How a file was made, as one XML element:
 *     <smearctl><fingerprint>F</fingerprint><stages>...</stages><previous>...</previous></smearctl>
 * <previous> holds the history of the input, if that had one. For src/io only. */
#pragma once

#include "io/field_writer.h"

#define HISTORY_START "<smearctl><fingerprint>"
/* Where there is no room for XML, a header holds this, the fingerprint and the input note. */
#define SHORT_HISTORY_START "smearctl "

/* The caller frees each history. */
char *history_compose(const struct file_description *description);
char *history_of_fingerprint(const char *fingerprint);

/* A copy of the history in `text`; only its fingerprint if it is cut or damaged; NULL if there is none. */
char *history_extract(const char *text);

/* Such as "1a34634c 6b294f06 scidac", filled with blanks to a fixed length. */
enum { INPUT_NOTE_LENGTH = 24 };
void history_input_note(const struct file_closing *closing, char note[INPUT_NOTE_LENGTH + 1]);
