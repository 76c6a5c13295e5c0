#include "files/html.h"

#include "files/draft.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

static const char style[] =
    ":root { color-scheme: light dark; --accent: #3b7dd8; --faint: #8884 }\n"
    "body { font: 15px/1.5 system-ui, sans-serif; margin: 2em auto; max-width: 80em;"
    " padding: 0 1.5em }\n"
    "h1 { overflow-wrap: anywhere } h2 { margin-top: 1.6em }\n"
    ".figures { display: flex; flex-wrap: wrap; gap: 1em 3em }\n"
    ".figures b { display: block; font-size: 1.5em }\n"
    ".scroll { overflow: auto; max-height: 32em }\n"
    "table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }\n"
    "th { position: sticky; top: 0; background: Canvas }\n"
    "th, td { padding: .2em .7em; white-space: nowrap; border-bottom: 1px solid var(--faint) }\n"
    "td.l { white-space: normal; overflow-wrap: anywhere; min-width: 9em }\n"
    ".l { text-align: left } .r { text-align: right }\n"
    ".bar { min-width: 5em } .bar i { display: block; height: .8em; background: var(--accent) }\n"
    "svg { width: 100%; font-size: 12px; fill: currentColor }\n"
    "svg rect { fill: var(--accent); fill-opacity: .55; stroke: Canvas; stroke-width: .5 }\n"
    "svg rect:hover { fill-opacity: 1 }\n";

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

FILE *html_begin(const char *path, const char *title) {
    FILE *stream = draft_create(path);
    fputs("<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
          "<meta name=viewport content=\"width=device-width\">\n<title>",
          stream);
    html_text(stream, "%s", title);
    fprintf(stream, "</title>\n<style>\n%s</style>\n<h1>", style);
    html_text(stream, "%s", title);
    fputs("</h1>\n", stream);
    return stream;
}

void html_end(FILE *stream, const char *path) {
    fputs("</html>\n", stream);
    draft_commit(stream, path);
}

void html_figure(FILE *stream, phrase figure, const char *meaning) {
    fprintf(stream, "<div><b>%s</b>%s</div>\n", figure.text, meaning);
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
