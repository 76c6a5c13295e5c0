#include "files/html.h"

#include "support/text.h"

#include <stdlib.h>
#include <string.h>

void html_text(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_printable_va(format, arguments);
    va_end(arguments);
    for (const char *letter = text; *letter; letter++) {
        if (strchr("<>&\"'", *letter))
            fprintf(stream, "&#%d;", *letter);
        else
            fputc(*letter, stream);
    }
    free(text);
}

static void write_cells(FILE *stream, const char *tag, char *const *cells, const char *alignment) {
    for (size_t i = 0; alignment[i]; i++) {
        fprintf(stream, "<%s class=%c>", tag, alignment[i]);
        html_text(stream, "%s", cells[i]);
        fprintf(stream, "</%s>", tag);
    }
    fputs("</tr>\n", stream);
}

void html_table(FILE *stream, text_table *table, const double *bars) {
    size_t columns = strlen(table->alignment);
    fprintf(stream, "<div class=scroll><table>\n<tr>%s", bars ? "<th></th>" : "");
    write_cells(stream, "th", table->cells, table->alignment);
    for (size_t row = 1; row < table->cell_count / columns; row++) {
        fputs("<tr>", stream);
        if (bars)
            fprintf(stream, "<td class=bar><i style=\"width:%.1f%%\"></i></td>",
                    100 * bars[row - 1]);
        write_cells(stream, "td", &table->cells[row * columns], table->alignment);
    }
    fputs("</table></div>\n", stream);
    table_free(table);
}
