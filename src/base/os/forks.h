/* Noticing fork(), cheaply enough to ask before every call to a driver. A plug-in that links this
 * has a flag of its own, and must never be unloaded. */
#ifndef ULNA_BASE_OS_FORKS_H
#define ULNA_BASE_OS_FORKS_H

#include <stdbool.h>

/* Any thread may call this, any number of times. */
void ulna_watch_forks(void);
/* Is this a child, at any remove, of a process that had called ulna_watch_forks()? */
bool ulna_is_forked(void);

#endif
