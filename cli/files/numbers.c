/* Commas, semicolons or blanks separate the numbers of a line. A file keeps to one of these, which
 * is how a decimal comma is caught. Rows are lines or, as in JSON and what Python prints, end with
 * a bracket. "# " starts a comment. */
#include "files/numbers.h"

#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t[]"

typedef struct number_reader {
    const char *path;
    const char *blanks; /* those that may be repeated: in a .tsv file, two tabs are an empty cell */
    size_t line_number;
    char separator; /* ',', ';' or ' ', once one has been seen */
    double *numbers;
    size_t count;
    size_t row_start;
    size_t columns; /* of the first row */
    bool is_ragged;
    bool has_brackets;
    bool first_row_counts; /* it is spelled 0, 1, 2... */
    bool has_integers_below;
    ulna_error *error;
} number_reader;

static const char *header_hint(const number_reader *reader) {
    return reader->count == 0 ? "; a table must be saved without a header or a column of indices"
                              : "";
}

static bool read_number(number_reader *reader, const char *word, size_t length) {
    size_t quotes = length > 2 && word[0] == '"' && word[length - 1] == '"';
    char *end = NULL;
    double number = strtod(word + quotes, &end);
    if (end != word + length - quotes)
        return REFUSE(reader->error, "%s, line %zu: '%.*s' is not a number%s", reader->path,
                      reader->line_number, length < 40 ? (int)length : 40, word,
                      header_hint(reader));
    bool is_integer = end == word + quotes + strspn(word + quotes, "+-0123456789");
    if (reader->columns == 0)
        reader->first_row_counts &= is_integer && number == (double)reader->count;
    else
        reader->has_integers_below |= is_integer;
    reader->numbers = grow(reader->numbers, reader->count, sizeof number);
    reader->numbers[reader->count++] = number;
    return true;
}

/* `gap` is what stands before a number. */
static bool read_separator(number_reader *reader, const char *gap, size_t length,
                           bool starts_line) {
    char separator = ' ';
    for (size_t i = 0; i < length; i++) {
        if (strchr(reader->blanks, gap[i]))
            continue;
        if (separator != ' ' || starts_line)
            return REFUSE(reader->error, "%s, line %zu: a number is missing%s", reader->path,
                          reader->line_number, starts_line ? header_hint(reader) : "");
        separator = gap[i];
    }
    if (starts_line)
        return true;
    separator = separator == '\t' ? ' ' : separator;
    if (reader->separator && reader->separator != separator)
        return REFUSE(reader->error,
                      "%s, line %zu: both '%c' and '%c' separate numbers; keep to one, and write "
                      "decimals with a point",
                      reader->path, reader->line_number, reader->separator, separator);
    reader->separator = separator;
    return true;
}

static void end_row(number_reader *reader) {
    size_t length = reader->count - reader->row_start;
    reader->columns = reader->columns ? reader->columns : length;
    reader->is_ragged |= length > 0 && length != reader->columns;
    reader->row_start = reader->count;
}

/* Not every '#': a spreadsheet writes its errors as "#N/A". */
static void cut_comment(char *line) {
    for (char *mark = line; (mark = strchr(mark, '#')); mark++) {
        if (strchr(" \t#", mark[1])) {
            *mark = '\0';
            return;
        }
    }
}

static bool read_line(number_reader *reader, const char *line) {
    for (const char *gap = line;;) {
        size_t gap_length = strspn(gap, BLANKS ",;");
        const char *word = gap + gap_length;
        if (memchr(gap, ']', gap_length))
            end_row(reader);
        if (!*word)
            return true;
        size_t length = strcspn(word, BLANKS ",;");
        if (!read_separator(reader, gap, gap_length, gap == line) ||
            !read_number(reader, word, length))
            return false;
        gap = word + length;
    }
}

static bool read_lines(number_reader *reader, char *text) {
    for (char *line; (line = next_line(&text));) {
        reader->line_number++;
        cut_comment(line);
        reader->has_brackets |= strchr(line, '[') != NULL;
        if (!read_line(reader, line))
            return false;
        if (!reader->has_brackets)
            end_row(reader);
    }
    end_row(reader);
    return reader->columns > 0 || REFUSE(reader->error, "%s has no numbers", reader->path);
}

static ulna_shape shape_of(const number_reader *reader) {
    int64_t count = (int64_t)reader->count;
    int64_t columns = reader->columns > 1 ? (int64_t)reader->columns : count;
    return reader->is_ragged ? (ulna_shape){1, {count}}
                             : (ulna_shape){2, {count / columns, columns}};
}

bool numbers_decode(const file_contents *file, number_table *table, ulna_error *error) {
    number_reader reader = {file->path, file_has_extension(file->path, ".tsv") ? " []" : BLANKS,
                            .first_row_counts = true, .error = error};
    char *text = NULL;
    if (!file_text(file, &text, error) || !read_lines(&reader, text)) {
        free(reader.numbers);
        return false;
    }
    bool may_have_header = reader.first_row_counts && reader.count > reader.columns &&
                           !reader.is_ragged && !reader.has_brackets &&
                           (reader.separator == ',' || file_has_extension(file->path, ".csv.tsv"));
    table->header_length = may_have_header ? (int64_t)reader.columns : 0;
    table->has_only_fractions_below = !reader.has_integers_below;
    table->numbers = (ulna_value){.type = ULNA_FLOAT64,
                                  .shape = shape_of(&reader),
                                  .data = reader.numbers,
                                  .size = reader.count * sizeof(double)};
    return true;
}
