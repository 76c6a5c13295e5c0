/* A client's memory, lent to a session for one input or output. */
#ifndef ULNA_INTEGRATIONS_COMMON_LOAN_H
#define ULNA_INTEGRATIONS_COMMON_LOAN_H

#include <ulna/memory.h>

/* What is bound now, so that lending the same memory again costs nothing. It starts zeroed. */
typedef struct ulna_loan {
    const void *data;
    size_t size;
} ulna_loan;

ulna_status ulna_lend_input(ulna_session *session, size_t index, ulna_loan *loan,
                            const ulna_shape *shape, const void *data, size_t size,
                            ulna_error *error);
/* With no `data`, the output returns to the session's own memory. */
ulna_status ulna_lend_output(ulna_session *session, size_t index, ulna_loan *loan, void *data,
                             size_t size, ulna_error *error);

#endif
