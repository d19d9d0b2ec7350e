/* CUDA's libraries are loaded only when a job needs them, so that the executable starts without them. */
#pragma once

#include "runtime.cuh"

#include <dlfcn.h>

#define QUOTED(text) #text
#define LIBRARY_NAME(stem, major) "lib" stem ".so." QUOTED(major)
#define FUNCTION_OF(library, function) ((decltype(&function))dlsym(library, #function))

/* `need` says who needs which library. */
static inline bool load_library(void **library, const char *name, const char *need, struct failure *failure) {
    return *library || (*library = dlopen(name, RTLD_LAZY)) ||
           fail(failure, FAILURE_USAGE,
                "%s: %s; put CUDA's libraries on LD_LIBRARY_PATH, or give --device cpu", need, dlerror());
}

static inline bool fail_in_library(const char *name, int status, bool lacks_memory, struct failure *failure) {
    return lacks_memory ? fail(failure, FAILURE_DATA,
                               "the GPU has no memory left for %s; give a smaller --memory", name)
                        : fail(failure, FAILURE_STOPPED, "GPU %d failed in %s, with status %d", gpu().index,
                               name, status);
}
