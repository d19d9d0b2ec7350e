/* A hash of a plain file's header and of some of its numbers. It tells which file a bare one is
 * (io/field_writer.h), also when that is damaged further on. Empty if there is no such file. */
#pragma once

struct opening {
    char text[17];
};
struct opening opening_of(const char *path);
