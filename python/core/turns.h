/* A lock for taking turns on an object. Signals end a wait for it, and a fork does not leave it
 * locked for ever. All of these need the GIL. */
#ifndef ULNA_PYTHON_TURNS_H
#define ULNA_PYTHON_TURNS_H

#include "core.h"

typedef struct turns {
    PyThread_type_lock lock;
    unsigned long holder; /* a thread, or 0 */
    unsigned fork_count;  /* of the process that the two belong to */
} turns;

/* Call it once, before any of the others. */
bool watch_forks(void);

bool open_turns(turns *t);
void close_turns(turns *t);

/* Did a fork leave the holder behind? The object may then be half changed. */
bool is_turn_abandoned(const turns *t);
/* Takes an abandoned turn too, so mend the object first. */
bool take_turn(turns *t);
void end_turn(turns *t);

#endif
