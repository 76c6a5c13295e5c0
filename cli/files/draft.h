/* Writing a file so that it appears whole or not at all. One is written at a time. */
#ifndef ULNA_CLI_FILES_DRAFT_H
#define ULNA_CLI_FILES_DRAFT_H

#include <stdio.h>

FILE *draft_create(const char *path);
/* Puts it in the place of any older file. Fails if anything that was written has been lost. */
void draft_commit(FILE *stream, const char *path);

#endif
