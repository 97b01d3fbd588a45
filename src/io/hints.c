#include "io/hints.h"

#include "boot/job.h"
#include "generated/io.h"
#include "io/team.h"
#include "io/two_phase.h"
#include "object/info.h"

#include <inttypes.h>
#include <stdio.h>

enum { FEWEST_AGGREGATORS = 4, AGGREGATORS_PER_HOST = 2 };

static const char *const buffering_keys[] = {[READING] = "romio_cb_read", [WRITING] = "romio_cb_write"};
static const char *const buffering_words[] = {"automatic", "enable", "disable"};
static const char *const buffering_truths[] = {"automatic", "true", "false"};

void file_hints_init(struct file *file)
{
    /* A window for the page cache should stay in the processor's cache. A server wants few, large calls. */
    file->hints.window_bytes = file->storage.is_local ? 512 * KIB : 8 * MIB;
    file->hints.aggregators = (int32_t)max64(FEWEST_AGGREGATORS, AGGREGATORS_PER_HOST * job.host_count);
}

/* As the standard allows, a hint that makes no sense is ignored. */
static int64_t number(const struct info *info, const char *key, int base, int64_t lowest, int64_t otherwise)
{
    const char *text = info_get(info, key);
    char *end;
    int64_t value = text ? strtoll(text, &end, base) : 0;
    return text && end != text && end[strspn(end, " ")] == '\0' && value >= lowest ? value : otherwise;
}

static int32_t choice(const struct info *info, const char *key, const char *const words[3], int32_t otherwise)
{
    const char *text = info_get(info, key);
    for (int i = 0; text && i < 3; i++)
        if (strcasecmp(text, words[i]) == 0)
            return i;
    return otherwise;
}

int file_hints_permissions(const struct info *info)
{
    return (int)(number(info, "file_perm", 8, 0, 0666) & 07777);
}

int file_hints_update(struct file *file, const struct info *info)
{
    struct file_hints *hints = &file->hints;
    int32_t aggregators_before = hints->aggregators;
    hints->window_bytes = min64(number(info, "cb_buffer_size", 10, 1, hints->window_bytes), 1024 * MIB);
    hints->aggregators = (int32_t)min64(number(info, "cb_nodes", 10, 1, hints->aggregators), file->comm->local->size);
    for (int way = READING; way <= WRITING; way++) {
        int32_t for_both = choice(info, "collective_buffering", buffering_truths, hints->buffering[way]);
        hints->buffering[way] = choice(info, buffering_keys[way], buffering_words, for_both);
    }
    int error = team_broadcast(file, false, hints, sizeof *hints, 0);
    if (hints->aggregators != aggregators_before)
        two_phase_forget_views(file);
    return error;
}

int ferry_file_set_info(struct file *fh, struct info *info)
{
    file_settle(fh);
    return file_hints_update(fh, info);
}

static void set_number(struct info *info, const char *key, const char *format, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, format, value);
    info_set(info, key, text);
}

int ferry_file_get_info(struct file *fh, struct info **info_used)
{
    const struct file_hints *hints = &fh->hints;
    struct info *info = *info_used = info_copy(fh->memory_kinds);
    set_number(info, "cb_buffer_size", "%" PRId64, hints->window_bytes);
    set_number(info, "cb_nodes", "%" PRId64, hints->aggregators);
    if (fh->amode & MPI_MODE_CREATE)
        set_number(info, "file_perm", "%04" PRIo64, hints->permissions);
    bool is_off = hints->buffering[READING] == BUFFERING_NEVER && hints->buffering[WRITING] == BUFFERING_NEVER;
    if (is_off || (hints->buffering[READING] == BUFFERING_ALWAYS && hints->buffering[WRITING] == BUFFERING_ALWAYS))
        info_set(info, "collective_buffering", is_off ? "false" : "true");
    for (int way = READING; way <= WRITING; way++)
        info_set(info, buffering_keys[way], buffering_words[hints->buffering[way]]);
    if (strlen(fh->storage.path) < MPI_MAX_INFO_VAL)
        info_set(info, "filename", fh->storage.path + fh->storage.given_at);
    return MPI_SUCCESS;
}
