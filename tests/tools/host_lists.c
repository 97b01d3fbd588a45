// uses: internals
// run: 0
/* The parser of host files: known answers, and then mutations of them. */
#include "check.h"

#include "../../tools/mpiexec/hosts.c" /* NOLINT(bugprone-suspicious-include): mpiexec is no library. */

static const struct {
    const char *text, *meaning;
    int bad_line;
} samples[] = {
    {"a:4\nb:2\n", "a:4 b:2 "},
    {"a slots=4\nb slots = 2 max_slots=8", "a:4 b:2 "},
    {"a\nb\nA\na:2\n", "a:4 b:1 "},
    {"\xef\xbb\xbf# rack 1\r\n\r\n  a : 4 # new\r\n\tb\t2\t\r\n", "a:4 b:2 "},
    {"a\rb\r", "a:1 b:1 "},
    {"a:2, b,", "a:2 b:1 "},
    {"a max-slots=3\nb slots=0\nc cpu=2", "a:3 c:2 "},
    {"[fd00::1]:2\nfd00::2 slots=3\n10.0.0.1:4", "fd00::1:2 fd00::2:3 10.0.0.1:4 "},
    {"a:2 user=me ifhn=a-ib\nyou@b", "me@a:2 you@b:1 "},
    {"a\r\n\r\nb:four\r\n", "\"four\" is not a number", 3},
    {"a:-1", "\"-1\" is not a number", 1},
    {"a:99999999999999999999", "is not a number", 1},
    {"a:", "\"\" is not a number", 1},
    {"a:2 slots=3", "twice", 1},
    {"a\nb c", "\"c\" follows the host", 2},
    {"a slot=2", "\"slot=\" is not understood", 1},
    {"-oProxyCommand", "not the name of a host", 1},
    {"a;reboot", "not the name of a host", 1},
    {"a,4", "\"4\" is not the name", 1},
};

static void known_answers(void)
{
    for (int i = 0; i < LENGTH(samples); i++) {
        struct hosts hosts = {0};
        char meaning[200] = "";
        CHECK_EQUAL(hosts_parse(&hosts, samples[i].text, strlen(samples[i].text)), samples[i].bad_line);
        for (int h = 0; h < hosts.count; h++)
            sprintf(strchr(meaning, '\0'), "%s:%d ", hosts.items[h]->name, hosts.items[h]->slots);
        CHECK(samples[i].bad_line ? !!strstr(explanation(), samples[i].meaning) : !strcmp(meaning, samples[i].meaning));
        hosts_free(&hosts);
    }
}

static void mutations(void)
{
    static const char alphabet[] = "[]:=,#@-019ab \t\r\n\xff";
    uint64_t seed = 5;
    for (int round = 0; round < 100000; round++) {
        char *text = strdup(samples[round % LENGTH(samples)].text);
        size_t length = strlen(text);
        for (int edits = 1 + round % 4; edits > 0; edits--)
            text[random_below(&seed, length)] = alphabet[random_below(&seed, sizeof alphabet)];
        struct hosts hosts = {0};
        CHECK(hosts_parse(&hosts, text, length) <= (int)length);
        int64_t slots = 0;
        for (int h = 0; h < hosts.count; h++) {
            const struct host *host = hosts.items[h];
            CHECK(host->slots > 0 && *host->name && *host->name != '-' && !strpbrk(host->name, " ,#=\r\n"));
            slots += host->slots;
        }
        CHECK_EQUAL(hosts.slots, slots);
        hosts_free(&hosts);
        free(text);
    }
}

int main(void)
{
    known_answers();
    mutations();
}
