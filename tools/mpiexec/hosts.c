#include "hosts.h"

#include "base/memory.h"
#include "base/say.h"

#include <arpa/inet.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <unistd.h>

#define BLANKS " \t\v\f"
#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS ".-_@"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { LONGEST_ENTRY = 1024, UNSTATED = -1 };

struct host_line {
    const char *name, *user;
    int slots, most_slots;
};

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(((const struct host *)a)->name, ((const struct host *)b)->name);
}

void hosts_add(struct hosts *hosts, const char *name, int slots)
{
    struct host **known = tfind(&(struct host){.name = (char *)name}, &hosts->by_name, compare_names);
    struct host *host = known ? *known : must_allocate(sizeof *host);
    if (!known) {
        host->name = must_duplicate(name);
        tsearch(host, &hosts->by_name, compare_names);
        if ((hosts->count & (hosts->count - 1)) == 0)
            hosts->items = must_reallocate(hosts->items, (2 * hosts->count + 1) * sizeof(struct host *));
        hosts->items[hosts->count++] = host;
    }
    slots = (int)min64(slots, MOST_RANKS - host->slots);
    host->slots += slots;
    hosts->slots += slots;
}

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, DIGITS)];
}

static bool set_count(int *count, const char *text)
{
    if (!is_number(text) || strtoll(text, NULL, 10) > MOST_RANKS)
        return explain("\"%s\" is not a number of slots from 0 to %d", text, MOST_RANKS);
    if (*count != UNSTATED)
        return explain("the number of slots is given twice");
    *count = (int)strtol(text, NULL, 10);
    return true;
}

static bool is_ipv6_address(const char *text)
{
    return inet_pton(AF_INET6, text, &(struct in6_addr){0}) == 1;
}

/* A name goes to ssh, which would take a leading dash for an option. */
static bool check_name(const char *name)
{
    return is_ipv6_address(name) ||
           (*name && *name != '-' && !name[strspn(name, NAME_CHARACTERS)] && !is_number(name)) ||
           explain("\"%s\" is not the name of a host", name);
}

static bool parse_name(struct host_line *entry, char *word)
{
    char *closing = *word == '[' ? strchr(word, ']') : NULL, *count = NULL;
    if (closing && (closing[1] == ':' || !closing[1])) {
        count = closing[1] ? closing + 2 : NULL;
        *closing = '\0';
        entry->name = word + 1;
    } else if (is_ipv6_address(word)) {
        entry->name = word;
    } else {
        count = word;
        entry->name = strsep(&count, ":");
    }
    return check_name(entry->name) && (!count || set_count(&entry->slots, count));
}

static bool parse_attribute(struct host_line *entry, char *word)
{
    const char *key = strsep(&word, "=");
    if (!word)
        return is_number(key) ? set_count(&entry->slots, key)
                              : explain("\"%s\" follows the host; write HOST, HOST:N or HOST slots=N", key);
    if (strcasecmp(key, "slots") == 0 || strcasecmp(key, "cpu") == 0 || strcasecmp(key, "count") == 0)
        return set_count(&entry->slots, word);
    if (strcasecmp(key, "max_slots") == 0 || strcasecmp(key, "max-slots") == 0)
        return set_count(&entry->most_slots, word);
    if (strcasecmp(key, "user") == 0 || strcasecmp(key, "username") == 0)
        return check_name(entry->user = word);
    /* Hydra's choice of an interface, which Ferry finds for itself. */
    return strcasecmp(key, "ifhn") == 0 ||
           explain("\"%s=\" is not understood; write HOST, HOST:N or HOST slots=N", key);
}

/* Turns "host : 4" and "slots = 4" into single words. */
static void close_up(char *text)
{
    char *to = text;
    for (const char *from = text; *from;) {
        size_t blanks = strspn(from, BLANKS);
        if (blanks && (strspn(from + blanks, ":=") || (to > text && strchr(":=", to[-1]))))
            from += blanks;
        else
            for (size_t kept = blanks ? blanks : 1; kept > 0; kept--)
                *to++ = *from++;
    }
    *to = '\0';
}

static bool parse_entry(struct hosts *hosts, char *text)
{
    if (strlen(text) > LONGEST_ENTRY)
        return explain("an entry may have %d characters at most", LONGEST_ENTRY);
    close_up(text);
    struct host_line entry = {.slots = UNSTATED, .most_slots = UNSTATED};
    for (char *word; (word = strsep(&text, BLANKS));)
        if (*word && !(entry.name ? parse_attribute(&entry, word) : parse_name(&entry, word)))
            return false;
    int slots = entry.slots != UNSTATED ? entry.slots : entry.most_slots != UNSTATED ? entry.most_slots : 1;
    if (!entry.name || slots == 0)
        return true;
    char name[LONGEST_ENTRY + 2];
    snprintf(name, sizeof name, "%s%s%s", entry.user ? entry.user : "", entry.user ? "@" : "", entry.name);
    hosts_add(hosts, name, slots);
    return true;
}

static bool parse_line(struct hosts *hosts, char *line)
{
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    line[strcspn(line, "#")] = '\0';
    for (char *entry; (entry = strsep(&line, ","));)
        if (!parse_entry(hosts, entry))
            return false;
    return true;
}

int hosts_parse(struct hosts *hosts, const char *text, size_t length)
{
    if (memchr(text, '\0', length)) {
        explain("this is not plain text; save it as UTF-8");
        return 1;
    }
    char *copy = memcpy(must_allocate(length + 1), text, length);
    int bad_line = 0;
    char *line = copy;
    for (int number = 1; *line && !bad_line; number++) {
        char *end = line + strcspn(line, "\r\n"), *next = end + strspn(end, "\r");
        next += *next == '\n';
        *end = '\0';
        bad_line = parse_line(hosts, line) ? 0 : number;
        line = next;
    }
    free(copy);
    return bad_line;
}

static bool is_here(const char *name)
{
    char own[HOST_NAME_MAX + 1] = "";
    gethostname(own, sizeof own);
    size_t short_length = strcspn(own, ".");
    return strcasecmp(name, "localhost") == 0 || strcmp(name, "127.0.0.1") == 0 || strcmp(name, "::1") == 0 ||
           strcasecmp(name, own) == 0 || (strlen(name) == short_length && strncasecmp(name, own, short_length) == 0);
}

bool hosts_are_all_here(const struct hosts *hosts)
{
    for (int i = 0; i < hosts->count; i++)
        if (!is_here(hosts->items[i]->name))
            return false;
    return true;
}

static void free_host(void *host)
{
    free(((struct host *)host)->name);
    free(host);
}

void hosts_free(struct hosts *hosts)
{
    tdestroy(hosts->by_name, free_host);
    free(hosts->items);
    *hosts = (struct hosts){0};
}
