/* c-lime seeks, exits on bad input and keeps its header in a static buffer. So it sees one checked
 * header at a time, in memory. Then nothing but a lack of memory can make it fail. */
#include "io/lime_header.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include <lime.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct lime_header lime_header_decode(unsigned char bytes[LIME_HEADER_BYTES]) {
    FILE *memory = required(fmemopen(bytes, LIME_HEADER_BYTES, "r"));
    pthread_mutex_lock(&lock);
    LimeReader *reader = required(limeCreateReader(memory));
    limeReaderNextRecord(reader);
    struct lime_header header = {.begins_message = limeReaderMBFlag(reader),
                                 .ends_message = limeReaderMEFlag(reader),
                                 .bytes = limeReaderBytes(reader)};
    snprintf(header.type, sizeof header.type, "%s", (const char *)required(limeReaderType(reader)));
    limeDestroyReader(reader);
    pthread_mutex_unlock(&lock);
    fclose(memory);
    return header;
}

void lime_header_encode(const struct lime_header *header, unsigned char bytes[LIME_HEADER_BYTES]) {
    struct lime_header copy = *header; /* c-lime takes no const */
    FILE *memory = required(fmemopen(bytes, LIME_HEADER_BYTES, "w"));
    pthread_mutex_lock(&lock);
    LimeWriter *writer = required(limeCreateWriter(memory));
    LimeRecordHeader *record =
        required(limeCreateHeader(copy.begins_message, copy.ends_message, copy.type, copy.bytes));
    limeWriteRecordHeader(record, writer);
    limeDestroyHeader(record);
    limeDestroyWriter(writer);
    pthread_mutex_unlock(&lock);
    fclose(memory);
}
