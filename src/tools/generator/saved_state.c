/* A generator's sequence as a file. docs/language-models.md defines it. */
#include <inttypes.h>
#include <string.h>

#include "base/crc32.h"
#include "base/os/new_file.h"
#include "tools/generator/generator.h"

#define MAGIC "\211ULNAseq"

enum {
    VERSION = 1
};

/* Then come the tokens, a `cache_header` and the pages for each cache, and the CRC-32 of it all. */
typedef struct file_header {
    char magic[sizeof MAGIC - 1];
    uint32_t version;
    uint32_t model, conditions; /* checksums */
    uint32_t cache_type, cache_count;
    uint32_t length;
    uint32_t computed; /* the first so many tokens are in the caches */
} file_header;

/* All zeros for a cache that is empty. */
typedef struct cache_header {
    uint32_t heads, key_depth, value_depth;
} cache_header;

/* Saving */

typedef struct writer {
    const ulna_generator *generator;
    ulna_sink_fn *write;
    void *file;
    uint32_t checksum;
    ulna_arena arena;
    uint8_t *page; /* room for one of any cache */
    ulna_error *error;
} writer;

static ulna_status put(writer *w, const void *bytes, size_t size) {
    w->checksum = ulna_crc32(w->checksum, bytes, size);
    return size > 0 ? w->write(w->file, bytes, size, w->error) : ULNA_OK;
}

static ulna_status put_cache(writer *w, const ulna_kv_cache *cache, int64_t tokens) {
    if (tokens == 0 || cache->length < tokens)
        return put(w, &(cache_header){0}, sizeof(cache_header));
    const cache_header header = {(uint32_t)cache->heads, (uint32_t)cache->key_depth,
                                 (uint32_t)cache->value_depth};
    const int64_t in_whole_pages = tokens - tokens % ULNA_PAGE_TOKENS;
    ULNA_TRY(put(w, &header, sizeof header));
    ULNA_TRY(put(w, cache->pages, (size_t)ulna_kv_cache_size(cache, in_whole_pages)));
    if (in_whole_pages == tokens)
        return ULNA_OK;
    /* The rest of the last page may tell of tokens that have been cut off. */
    ulna_kv_cache last = *cache;
    const size_t size = (size_t)ulna_kv_cache_size(cache, 1);
    last.pages = memset(w->page, 0, size);
    for (int64_t head = 0; head < cache->heads; head++)
        ulna_kv_copy_page(&last, cache, head, in_whole_pages, tokens - in_whole_pages);
    return put(w, last.pages, size);
}

static ulna_status put_all(void *user, ulna_sink_fn *write, void *file, ulna_error *error) {
    writer *w = user;
    const ulna_generator *g = w->generator;
    const ulna_session *session = g->session;
    w->write = write;
    w->file = file;
    w->error = error;
    file_header header = {
        .version = VERSION,
        .model = session->model->checksum,
        .conditions = ulna_checksum_conditions(g),
        .cache_type = g->cache_type,
        .cache_count = (uint32_t)session->kv_cache_count,
        .length = (uint32_t)g->info.length,
        .computed = (uint32_t)(g->computed < g->info.length ? g->computed : g->info.length),
    };
    memcpy(header.magic, MAGIC, sizeof header.magic);
    ULNA_TRY(put(w, &header, sizeof header));
    ULNA_TRY(put(w, g->tokens, g->info.length * sizeof *g->tokens));
    for (size_t i = 0; i < session->kv_cache_count; i++) {
        ulna_kv_cache cache;
        ULNA_TRY(ulna_read_kv_cache(&session->kv_caches[i], &w->arena, &cache, error));
        ULNA_TRY(put_cache(w, &cache, header.computed));
    }
    return put(w, &(uint32_t){w->checksum}, sizeof w->checksum);
}

ulna_status ulna_generator_save(const ulna_generator *generator, const char *path,
                                ulna_error *error) {
    ULNA_TRY(ulna_require_generator(generator, error));
    if (!path)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the path is NULL");
    int64_t page_size = 0;
    for (size_t i = 0; i < generator->session->kv_cache_count; i++)
        page_size =
            ulna_max(page_size, ulna_kv_cache_size(&generator->session->kv_caches[i].cache, 1));
    writer w = {generator, .arena.runtime = generator->arena.runtime};
    w.page = ULNA_NEW(&w.arena, uint8_t, (size_t)page_size);
    const ulna_status status =
        w.page ? ulna_write_new_file(path, put_all, &w, error) : ulna_out_of_memory(error);
    ulna_arena_release(&w.arena);
    return status;
}

/* Loading. Nothing changes until all has been checked, and has room. */

typedef struct reader {
    ulna_generator *generator;
    const uint8_t *next, *end;
    ulna_error *error;
} reader;

static ulna_status refuse_damage(const reader *r) {
    return ulna_fail(r->error, ULNA_ERROR_INVALID, "the file is damaged or cut short");
}

/* NULL if the file is too short. */
static const void *take(reader *r, uint64_t size) {
    if (size > (uint64_t)(r->end - r->next))
        return NULL;
    r->next += size;
    return r->next - size;
}

static ulna_status check_file(reader *r, file_header *header) {
    const uint8_t *start = r->next;
    uint32_t checksum;
    if ((size_t)(r->end - start) < sizeof header->magic ||
        memcmp(start, MAGIC, sizeof header->magic) != 0)
        return ulna_fail(r->error, ULNA_ERROR_INVALID, "the file is not a saved sequence");
    if (!take(r, sizeof *header) || (size_t)(r->end - r->next) < sizeof checksum)
        return refuse_damage(r);
    memcpy(header, start, sizeof *header);
    if (header->version != VERSION)
        return ulna_fail(r->error, ULNA_ERROR_UNSUPPORTED,
                         "the file has version %" PRIu32 ", and needs a newer release of Ulna",
                         header->version);
    r->end -= sizeof checksum;
    memcpy(&checksum, r->end, sizeof checksum);
    const bool is_intact = checksum == ulna_crc32(0, start, (size_t)(r->end - start));
    return is_intact && header->computed <= header->length ? ULNA_OK : refuse_damage(r);
}

static ulna_status check_origin(const reader *r, const file_header *header) {
    const ulna_generator *g = r->generator;
    if (header->model != g->session->model->checksum ||
        header->cache_count != g->session->kv_cache_count)
        return ulna_fail(r->error, ULNA_ERROR_INVALID, "it was saved from another model");
    if (header->conditions != ulna_checksum_conditions(g))
        return ulna_fail(r->error, ULNA_ERROR_INVALID,
                         "it was saved under other conditions; give those first");
    if (header->cache_type != g->cache_type)
        return ulna_fail(r->error, ULNA_ERROR_INVALID,
                         "its cache is %s, but this generator's is %s",
                         ulna_type_name((ulna_type)(header->cache_type & INT32_MAX)),
                         ulna_type_name(g->cache_type));
    return ulna_check_room(g, 0, header->length, r->error);
}

/* Gives the cache as it lies in the file. */
static ulna_status take_cache(reader *r, int64_t tokens, ulna_kv_cache *cache) {
    cache_header header;
    const void *bytes = take(r, sizeof header);
    if (!bytes)
        return refuse_damage(r);
    memcpy(&header, bytes, sizeof header);
    *cache = (ulna_kv_cache){r->generator->cache_type,  header.heads,
                             header.key_depth,          header.value_depth,
                             header.heads ? tokens : 0, .pages = NULL};
    const ulna_shape bytes_of_pages = {
        3, {ulna_round_up(tokens, ULNA_PAGE_TOKENS), cache->heads, ulna_kv_token_size(cache)}};
    const int64_t size = ulna_shape_count(&bytes_of_pages);
    cache->pages = size < 0 ? NULL : (uint8_t *)take(r, (uint64_t)size);
    return cache->pages ? ULNA_OK : refuse_damage(r);
}

static ulna_status make_room(const reader *r, ulna_owned_kv_cache *owned,
                             const ulna_kv_cache *saved) {
    ulna_kv_cache *cache = &owned->cache;
    if (saved->length == 0)
        return ULNA_OK;
    if (cache->length == 0)
        *cache = (ulna_kv_cache){cache->type, saved->heads, saved->key_depth, saved->value_depth,
                                 0,           cache->pages, cache->memory};
    if (!ulna_kv_shapes_match(cache, saved))
        return ulna_fail(r->error, ULNA_ERROR_INVALID, "it was saved from another model");
    ulna_session *session = r->generator->session;
    return ulna_session_report(session, ulna_reserve_kv_cache(session, owned, saved->length),
                               r->error);
}

static ulna_status load(reader *r, ulna_arena *arena) {
    ulna_generator *g = r->generator;
    ulna_session *session = g->session;
    file_header header;
    ULNA_TRY(check_file(r, &header));
    ULNA_TRY(check_origin(r, &header));
    const int32_t *tokens = take(r, header.length * (uint64_t)sizeof *tokens);
    if (!tokens)
        return refuse_damage(r);
    ULNA_TRY(ulna_check_tokens(g, tokens, header.length, "token", r->error));
    ulna_kv_cache *saved = ULNA_NEW(arena, ulna_kv_cache, session->kv_cache_count);
    if (!saved)
        return ulna_out_of_memory(r->error);
    for (size_t i = 0; i < session->kv_cache_count; i++) {
        ULNA_TRY(take_cache(r, header.computed, &saved[i]));
        ULNA_TRY(make_room(r, &session->kv_caches[i], &saved[i]));
    }
    if (r->next != r->end)
        return refuse_damage(r);

    ulna_cut_sequence(g, 0);
    for (size_t i = 0; i < session->kv_cache_count; i++)
        ULNA_TRY(ulna_write_kv_cache(&session->kv_caches[i], &saved[i], r->error));
    memcpy(g->tokens, tokens, header.length * sizeof *tokens);
    g->info.length = header.length;
    g->computed = header.computed;
    return ULNA_OK;
}

ulna_status ulna_generator_load(ulna_generator *generator, const char *path, ulna_error *error) {
    ULNA_TRY(ulna_require_generator(generator, error));
    if (!path)
        return ulna_fail(error, ULNA_ERROR_ARGUMENT, "the path is NULL");
    ulna_storage *file;
    ULNA_TRY(ulna_storage_map(generator->arena.runtime, path, &file, error));
    ulna_arena arena = {.runtime = generator->arena.runtime};
    const ulna_status status =
        file->size > 0
            ? load(&(reader){generator, file->bytes, file->bytes + file->size, error}, &arena)
            : ulna_fail(error, ULNA_ERROR_INVALID, "the file is empty");
    ulna_arena_release(&arena);
    ulna_storage_release(file);
    if (status != ULNA_OK)
        ulna_error_prefix(error, "%s", path);
    return status;
}
