/* Commas, semicolons or blanks separate the numbers of a line. A file keeps to one of these, which
 * is how a decimal comma is caught. Brackets count as blanks, so that JSON and what Python prints
 * can be read, and '#' starts a comment. */
#include "files/numbers.h"

#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t[]"

typedef struct number_reader {
    const char *path;
    size_t line_number;
    char separator; /* ',', ';' or ' ', once one has been seen */
    double *numbers;
    size_t count;
    ulna_error *error;
} number_reader;

static bool read_number(number_reader *reader, const char *word, size_t length) {
    size_t quotes = length > 2 && word[0] == '"' && word[length - 1] == '"';
    char *end = NULL;
    double number = strtod(word + quotes, &end);
    if (end != word + length - quotes)
        return REFUSE(reader->error, "%s, line %zu: '%.*s' is not a number", reader->path,
                      reader->line_number, length < 40 ? (int)length : 40, word);
    reader->numbers = grow(reader->numbers, reader->count, sizeof number);
    reader->numbers[reader->count++] = number;
    return true;
}

/* `gap` is what stands between two numbers. */
static bool read_separator(number_reader *reader, const char *gap, size_t length) {
    char separator = ' ';
    for (size_t i = 0; i < length; i++) {
        if (strchr(BLANKS, gap[i]))
            continue;
        if (separator != ' ')
            return REFUSE(reader->error, "%s, line %zu: a number is missing between two separators",
                          reader->path, reader->line_number);
        separator = gap[i];
    }
    if (reader->separator && reader->separator != separator)
        return REFUSE(reader->error,
                      "%s, line %zu: both '%c' and '%c' separate numbers; keep to one, and write "
                      "decimals with a point",
                      reader->path, reader->line_number, reader->separator, separator);
    reader->separator = separator;
    return true;
}

static bool read_line(number_reader *reader, char *line) {
    line[strcspn(line, "#")] = '\0';
    for (const char *word = line + strspn(line, BLANKS ",;"); *word;) {
        size_t length = strcspn(word, BLANKS ",;");
        const char *gap = word + length;
        size_t gap_length = strspn(gap, BLANKS ",;");
        if (!read_number(reader, word, length) ||
            (gap[gap_length] && !read_separator(reader, gap, gap_length)))
            return false;
        word = gap + gap_length;
    }
    return true;
}

static bool read_lines(number_reader *reader, char *text, ulna_shape *shape) {
    size_t columns = 0;
    bool is_table = true;
    for (char *line; (line = next_line(&text));) {
        size_t before = reader->count;
        reader->line_number++;
        if (!read_line(reader, line))
            return false;
        size_t found = reader->count - before;
        columns = columns ? columns : found;
        is_table &= found == 0 || found == columns;
    }
    if (columns == 0)
        return REFUSE(reader->error, "%s has no numbers", reader->path);
    if (!is_table || columns == 1)
        columns = reader->count;
    *shape = (ulna_shape){2, {(int64_t)(reader->count / columns), (int64_t)columns}};
    return true;
}

bool numbers_decode(const file_contents *file, ulna_value *value, ulna_error *error) {
    number_reader reader = {.path = file->path, .error = error};
    char *text = NULL;
    ulna_shape shape;
    if (!file_text(file, &text, error) || !read_lines(&reader, text, &shape)) {
        free(reader.numbers);
        return false;
    }
    *value = (ulna_value){.type = ULNA_FLOAT64,
                          .shape = shape,
                          .data = reader.numbers,
                          .size = reader.count * sizeof(double)};
    return true;
}
