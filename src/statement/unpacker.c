#include "unpacker.h"

#include "payops/error.h"
#include "payops/i18n.h"
#include "span.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <openssl/evp.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_SIZE ((gsize)64 * 1024)

struct Unpacker {
    int fd;
    guint64 size;
    guint64 hashed; /* a bare or gzipped file is hashed as it is read, a zip at the end */
    guint64 unpacked;
    guint64 max_bytes;
    EVP_MD_CTX *hash;
    int files;

    struct archive *zip;
    char *name;

    /* GIO's, because libarchive does not verify a gzip's checksum. */
    GConverter *gzip;
    gboolean between_streams;
    Span packed;
    char block[BLOCK_SIZE];
};

static gboolean refuse_system(GError **error)
{
    return error_set(error, PAYOPS_ERROR_INPUT, _("It cannot be read: %s."), g_strerror(errno));
}

static gboolean refuse_damaged(const char *detail, GError **error)
{
    g_autofree char *shown = span_show(span_trim(span_of(detail && g_utf8_validate(detail, -1, NULL) ? detail : "?")));

    return error_set(error, PAYOPS_ERROR_INPUT,
                     _("The archive is damaged, cut off or locked (%s). Download it again, or unpack it first."),
                     shown);
}

static gboolean refuse_workbook(GError **error)
{
    return error_set(error, PAYOPS_ERROR_INPUT,
                     _("This is a spreadsheet workbook. Load the file as the channel sent it, or export it as CSV "
                       "with the ids formatted as text."));
}

static gboolean check_size(const Unpacker *input, guint64 more, GError **error)
{
    if (more <= input->max_bytes - input->unpacked)
        return TRUE;
    g_autofree char *limit = g_format_size_full(input->max_bytes, G_FORMAT_SIZE_IEC_UNITS);
    return error_set(error, PAYOPS_ERROR_INPUT,
                     _("It is larger than the limit of %s once unpacked. Split it into several files."), limit);
}

static gboolean open_container(Unpacker *input, GError **error)
{
    char first[4] = {0};
    Span magic = {first, sizeof first};

    if (pread(input->fd, first, sizeof first, 0) < 0)
        return refuse_system(error);
    if (span_starts_with(magic, "\xD0\xCF\x11\xE0"))
        return refuse_workbook(error);
    if (span_starts_with(magic, "\x1F\x8B"))
        input->gzip = G_CONVERTER(g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP));
    if (span_starts_with(magic, "PK\3\4") || span_starts_with(magic, "PK\5\6")) {
        /* Read by its directory, which is at the end, a zip that was cut between two files is no zip at all. */
        input->zip = archive_read_new();
        archive_read_support_format_zip_seekable(input->zip);
        if (archive_read_open_fd(input->zip, input->fd, BLOCK_SIZE) != ARCHIVE_OK)
            return refuse_damaged(archive_error_string(input->zip), error);
    }
    return check_size(input, input->size, error);
}

Unpacker *unpacker_open(const char *path, guint64 max_bytes, GError **error)
{
    g_autoptr(Unpacker) input = g_new0(Unpacker, 1);
    struct stat status;

    input->max_bytes = max_bytes;
    input->hash = EVP_MD_CTX_new();
    input->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* or a pipe without a writer would hang here */
    if (input->fd < 0 || fstat(input->fd, &status) != 0)
        refuse_system(error);
    else if (!S_ISREG(status.st_mode))
        error_set(error, PAYOPS_ERROR_INPUT,
                  _("It is a folder, pipe or device. Name a file that holds the statement."));
    else if (status.st_size == 0)
        error_set(error, PAYOPS_ERROR_INPUT, _("The file is empty, as after a failed download. Download it again."));
    else if (!input->hash || !EVP_DigestInit_ex(input->hash, EVP_sha256(), NULL))
        error_set(error, PAYOPS_ERROR_FAILED, _("OpenSSL offers no SHA-256. Check its configuration."));
    else {
        input->size = (guint64)status.st_size;
        return open_container(input, error) ? g_steal_pointer(&input) : NULL;
    }
    return NULL;
}

void unpacker_free(Unpacker *input)
{
    if (input->zip)
        archive_read_free(input->zip);
    if (input->fd >= 0)
        close(input->fd);
    g_clear_object(&input->gzip);
    EVP_MD_CTX_free(input->hash);
    g_free(input->name);
    g_free(input);
}

static gboolean is_of_workbook(const char *path)
{
    return g_str_equal(path, "[Content_Types].xml") || g_str_equal(path, "mimetype") ||
           g_str_has_prefix(path, "_rels/") || g_str_has_prefix(path, "xl/") || g_str_has_prefix(path, "docProps/");
}

/* libarchive converts a name to the locale's encoding, and loses it if that is ASCII, as it is for a service. */
static int next_entry(struct archive *zip, struct archive_entry **entry, const char **path)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(utf8);
    int status = archive_read_next_header(zip, entry);
    const char *name = status == ARCHIVE_OK || status == ARCHIVE_WARN ? archive_entry_pathname(*entry) : NULL;

    *path = name ? name : "";
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return status;
}

gboolean unpacker_next_file(Unpacker *input, gboolean *found, GError **error)
{
    struct archive_entry *entry;

    *found = input->files++ == 0;
    while (input->zip) {
        const char *path = NULL;
        int status = next_entry(input->zip, &entry, &path);
        *found = status != ARCHIVE_EOF;
        if (!*found)
            break;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return refuse_damaged(archive_error_string(input->zip), error);
        const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
        if (is_of_workbook(path))
            return refuse_workbook(error);
        if (archive_entry_filetype(entry) != AE_IFREG || name[0] == '.')
            continue;
        g_free(input->name);
        input->name = g_strdup(name);
        return check_size(input, (guint64)archive_entry_size(entry), error);
    }
    return TRUE;
}

const char *unpacker_file_name(const Unpacker *input)
{
    return input->name;
}

gboolean unpacker_name_matches(const char *pattern, const char *name)
{
    if (!pattern || !name)
        return FALSE;
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *lower_name = g_ascii_strdown(valid, -1);
    g_autofree char *lower_pattern = g_ascii_strdown(pattern, -1);
    return g_pattern_match_simple(lower_pattern, lower_name);
}

static gssize read_disk(Unpacker *input, char *buffer, gsize size, GError **error)
{
    gssize count;

    do
        count = pread(input->fd, buffer, size, (off_t)input->hashed);
    while (count < 0 && errno == EINTR);
    if (count < 0) {
        refuse_system(error);
        return -1;
    }
    EVP_DigestUpdate(input->hash, buffer, (gsize)count);
    input->hashed += (guint64)count;
    return count;
}

static gssize read_gzip(Unpacker *input, char *buffer, gsize size, GError **error)
{
    gsize written = 0;

    while (written == 0) {
        g_autoptr(GError) damage = NULL;
        gsize taken = 0;

        if (input->packed.length == 0) {
            gssize count = read_disk(input, input->block, sizeof input->block, error);

            if (count < 0 || (count == 0 && input->between_streams))
                return count;
            input->packed = (Span){input->block, (gsize)count};
        }
        GConverterResult result = g_converter_convert(input->gzip, input->packed.text, input->packed.length, buffer,
                                                      size, G_CONVERTER_NO_FLAGS, &taken, &written, &damage);
        if (result == G_CONVERTER_ERROR) {
            refuse_damaged(damage->message, error);
            return -1;
        }
        input->packed = span_after(input->packed, taken);
        input->between_streams = result == G_CONVERTER_FINISHED;
        if (input->between_streams)
            g_converter_reset(input->gzip);
    }
    return (gssize)written;
}

static gssize read_zip(Unpacker *input, char *buffer, gsize size, GError **error)
{
    gssize count = archive_read_data(input->zip, buffer, size);

    if (count < 0)
        refuse_damaged(archive_error_string(input->zip), error);
    return MAX(count, -1);
}

gssize unpacker_read(Unpacker *input, char *buffer, gsize size, GError **error)
{
    gsize filled = 0;

    while (filled < size) {
        gssize count = (input->zip    ? read_zip
                        : input->gzip ? read_gzip
                                      : read_disk)(input, buffer + filled, size - filled, error);

        if (count < 0 || !check_size(input, (guint64)count, error))
            return -1;
        if (count == 0)
            break;
        input->unpacked += (guint64)count;
        filled += (gsize)count;
    }
    return (gssize)filled;
}

double unpacker_fraction(const Unpacker *input)
{
    off_t position = input->zip ? lseek(input->fd, 0, SEEK_CUR) : (off_t)input->hashed;

    return (double)position / (double)input->size;
}

gboolean unpacker_digest(Unpacker *input, guint8 sha256[STATEMENT_SHA256_SIZE], GError **error)
{
    gssize count;

    do
        count = read_disk(input, input->block, sizeof input->block, error);
    while (count > 0);
    if (count < 0)
        return FALSE;
    if (input->hashed != input->size)
        return error_set(error, PAYOPS_ERROR_INPUT,
                         _("The file changed while it was read. Wait until its download ends, then try again."));
    EVP_DigestFinal_ex(input->hash, sha256, NULL);
    return TRUE;
}
