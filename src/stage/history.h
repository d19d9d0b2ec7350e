/* The history in a file's metadata: the stages that made its field, as they could stand in a job. */
#pragma once

#include "stage/stage.h"

/* A new string: `history`, then the element of a stage without children. */
char *history_extend(const char *history, const struct stage *stage);

/* A new string: `history`, then `times` turns of `turn`. */
char *history_repeat(const char *history, const char *turn, long times);
