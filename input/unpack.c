#include "input/unpack.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "input/units.h"

/* A small file must not unpack for hours. Real traces shrink by far less than this. */
enum { RATIO_MAX = 1000, ANY_RATIO_MIB = 128 };

struct unpacker {
    const char *name;
    gzFile file;     /* zlib unpacks gzip, and passes anything else through */
    ZSTD_DCtx *zstd; /* NULL unless what it passes through is zstd */
    bool inside_frame;
    uint64_t bytes_out;
    ZSTD_inBuffer in;
    char packed[UNPACK_READ_MAX];
};

static bool refuse_damage(const struct unpacker *unpacker, const char *damage, struct error *error)
{
    return error_at(error, unpacker->name, 0,
                    "the compressed data is damaged (%s); copy the file again", damage);
}

static bool read_file(struct unpacker *unpacker, char *bytes, size_t capacity, size_t *length,
                      struct error *error)
{
    int status;

    *length = gzfread(bytes, 1, capacity, unpacker->file);
    gzerror(unpacker->file, &status);
    if (status == Z_ERRNO)
        return error_set(error, errno == EISDIR ? ERROR_INPUT : ERROR_ENVIRONMENT,
                         "%s: cannot read it: %s", unpacker->name, strerror(errno));
    if (status == Z_MEM_ERROR)
        return error_no_memory(error);
    return status == Z_OK ||
           refuse_damage(unpacker, status == Z_BUF_ERROR ? "it is cut short" : zError(status),
                         error);
}

static bool read_zstd(struct unpacker *unpacker, ZSTD_outBuffer out, size_t *length,
                      struct error *error)
{
    ZSTD_inBuffer *in = &unpacker->in;

    for (*length = 0; out.pos < out.size; *length = out.pos) {
        if (in->pos == in->size) {
            in->pos = 0;
            if (!read_file(unpacker, unpacker->packed, UNPACK_READ_MAX, &in->size, error))
                return false;
        }
        if (in->size == 0 && !unpacker->inside_frame)
            break;

        size_t status = ZSTD_decompressStream(unpacker->zstd, &out, in);

        if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
            return error_no_memory(error);
        if (ZSTD_isError(status))
            return refuse_damage(unpacker, ZSTD_getErrorName(status), error);
        unpacker->inside_frame = status != 0;
        if (unpacker->inside_frame && in->size == 0 && out.pos == *length)
            return refuse_damage(unpacker, "it is cut short", error);
    }
    return true;
}

/* Takes the file's first bytes over from the caller. */
static bool start_zstd(struct unpacker *unpacker, const char *bytes, size_t length,
                       struct error *error)
{
    unpacker->in = (ZSTD_inBuffer){memcpy(unpacker->packed, bytes, length), length, 0};
    unpacker->zstd = ZSTD_createDCtx();
    if (!unpacker->zstd)
        return error_no_memory(error);
    /* By default libzstd refuses the window of `zstd --long=31`. */
    ZSTD_DCtx_setParameter(unpacker->zstd, ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    return true;
}

struct unpacker *unpack_open(const char *path, const char *name, struct error *error)
{
    struct unpacker *unpacker = calloc(1, sizeof *unpacker);

    if (!unpacker) {
        error_no_memory(error);
        return NULL;
    }
    unpacker->name = name;
    unpacker->file = strcmp(path, "-") == 0 ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rb");
    if (unpacker->file)
        return unpacker;
    error_at(error, name, 0, "cannot open it: %s", strerror(errno));
    free(unpacker);
    return NULL;
}

bool unpack_read(struct unpacker *unpacker, char *bytes, size_t capacity, size_t *length,
                 struct error *error)
{
    assert(capacity <= UNPACK_READ_MAX);
    if (!unpacker->zstd) {
        if (!read_file(unpacker, bytes, capacity, length, error))
            return false;
        if (unpacker->bytes_out == 0 && gzdirect(unpacker->file) &&
            ZSTD_getFrameContentSize(bytes, *length) != ZSTD_CONTENTSIZE_ERROR &&
            !start_zstd(unpacker, bytes, *length, error))
            return false;
    }
    if (unpacker->zstd && !read_zstd(unpacker, (ZSTD_outBuffer){bytes, capacity, 0}, length, error))
        return false;
    unpacker->bytes_out += *length;

    /* A pipe has no offset, which leaves gzip to the bound of its format: 1,032 times. */
    uint64_t bytes_in = (uint64_t)(unpacker->zstd ? gztell : gzoffset)(unpacker->file);

    return unpacker->bytes_out <= (uint64_t)ANY_RATIO_MIB * MIB_BYTES ||
           unpacker->bytes_out / RATIO_MAX <= bytes_in ||
           error_at(error, unpacker->name, 0,
                    "it unpacks to over %d times its size; if that is right, unpack it first",
                    RATIO_MAX);
}

void unpack_close(struct unpacker *unpacker)
{
    if (!unpacker)
        return;
    gzclose(unpacker->file);
    ZSTD_freeDCtx(unpacker->zstd);
    free(unpacker);
}
