/* <write-gauge>. Directions that no stage has changed are written from the input's bytes. */
#pragma once

#include "base/sum.h"
#include "field/stage.h"
#include "io/field_writer.h"

/* Adds the plaquette and link trace of the written links, if the action's file states them. */
void write_gauge_close(const struct action *action, const struct sum *totals, struct file_closing *closing);
