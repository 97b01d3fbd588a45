#include "diag/profile/json.h"

#include "base/meter.h"
#include "boot/job.h"
#include "diag/counters.h"
#include "net/link.h"
#include "object/info.h"
#include "p2p/peer.h"

#include <inttypes.h>
#include <locale.h>
#include <sys/utsname.h>
#include <wchar.h>

/* Bytes that are not UTF-8 become U+FFFD. */
static void write_string(FILE *out, const char *text)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
    fputc('"', out);
    for (ssize_t length; text && *text; text += max64(length, 1)) {
        wchar_t letter = 0;
        length = (ssize_t)mbrtowc(&letter, text, strlen(text), &(mbstate_t){0});
        if (length < 0 || letter < ' ' || letter > 0x10ffff || wcschr(L"\"\\<>&", letter))
            fprintf(out, "\\u%04x", length < 0 || letter > 0x10ffff ? 0xfffd : (unsigned)letter);
        else
            fwrite(text, 1, length, out);
    }
    fputc('"', out);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
}

void json_write_opening(FILE *out)
{
    fputs("{\"format\": 1,\n\"command\": ", out);
    write_string(out, info_get(&info_env, "command"));
    fputs(",\n\"arguments\": ", out);
    write_string(out, info_get(&info_env, "argv"));
    fputs(",\n\"ranks\": [\n", out);
}

void json_write_closing(FILE *out)
{
    fputs("\n]}\n", out);
}

/* Times are whole numbers, which no locale spells differently. */
static void write_calls(FILE *out)
{
    const char *separator = "";
    for (int i = 0; i < CALL_COUNT; i++) {
        if (call_costs[i].count > 0) {
            fprintf(out, "%s\"%s\": {\"count\": %" PRIu64 ", \"nanoseconds\": %.0f}", separator, call_name(i),
                    call_costs[i].count, ticks_to_seconds(call_costs[i].ticks) * SECOND);
            separator = ", ";
        }
    }
}

static const char *transport_to(const struct peer *peer)
{
    if (channel_is_open(&peer->channel))
        return "shm";
    return peer->link && peer->link->first_path ? peer->link->first_path->rail->name : "none";
}

static void write_traffic(FILE *out)
{
    const char *separator = "";
    for (int rank = 0; rank < job.size; rank++) {
        const struct peer *peer = peer_if_known(rank);
        if (peer && peer->sent.messages > 0) {
            fprintf(out, "%s{\"to\": %d, \"messages\": %" PRIu64 ", \"bytes\": %" PRIu64 ", \"transport\": \"%s\"}",
                    separator, rank, peer->sent.messages, peer->sent.bytes, transport_to(peer));
            separator = ", ";
        }
    }
}

void json_write_rank(FILE *out, double seconds)
{
    struct utsname system;
    uname(&system);
    fprintf(out, "%s{\"rank\": %d, \"host\": ", job.rank > 0 ? ",\n" : "", job.rank);
    write_string(out, system.nodename);
    fprintf(out, ", \"nanoseconds\": %.0f, \"resends\": %" PRIu64 ", \"failovers\": %" PRIu64 ", \"calls\": {",
            seconds * SECOND, counter_value(COUNTER_RESENDS), counter_value(COUNTER_FAILOVERS));
    write_calls(out);
    fputs("}, \"sent\": [", out);
    write_traffic(out);
    fputs("], \"sizes\": [", out);
    int bins = SIZE_BINS;
    while (bins > 0 && meter.sizes[bins - 1] == 0)
        bins--;
    for (int bin = 0; bin < bins; bin++)
        fprintf(out, "%s%" PRIu64, bin > 0 ? ", " : "", meter.sizes[bin]);
    fputs("]}", out);
}
