// uses: internals
// run: 0
/* The parsers of what launchers send: known answers, and then mutations of them. */
#include "check.h"

#include "base/pmi_line.h"
#include "boot/process_mapping.h"

static const char *const samples[] = {"(vector,(0,2,2),(2,1,1))", "cmd=get_result rc=0 value=a=b\n",
                                      "(vector,3,[0,(1,1,2)]x2)"};

static void known_answers(void)
{
    int hosts[7];
    CHECK(process_mapping_parse(samples[0], hosts, 7));
    CHECK(memcmp(hosts, (int[]){0, 0, 1, 1, 2, 0, 0}, sizeof hosts) == 0);
    CHECK(!process_mapping_parse("(vector,(0,0,0))", hosts, 7) && !process_mapping_parse("(vector,(0,1", hosts, 7));
    CHECK(process_mapping_parse(samples[2], hosts, 7));
    CHECK(memcmp(hosts, (int[]){3, 0, 1, 1, 0, 1, 1}, sizeof hosts) == 0);
    struct pmi_line line;
    pmi_line_parse(&line, (char[]){"cmd=x  stray value=a=b\n"});
    CHECK(strcmp(pmi_line_field(&line, "value"), "a=b") == 0 && !*pmi_line_field(&line, "rc"));
}

static void mutations(void)
{
    static const char alphabet[] = "()[]x,0123456789= \n-\xff";
    uint64_t seed = 3;
    for (int round = 0; round < 200000; round++) {
        char *text = strdup(samples[round % LENGTH(samples)]);
        size_t length = strlen(text);
        for (int edits = 1 + round % 5; edits > 0; edits--)
            text[random_below(&seed, length)] = alphabet[random_below(&seed, sizeof alphabet)];
        int hosts[9];
        for (int i = process_mapping_parse(text, hosts, 9) ? 0 : 9; i < 9; i++)
            CHECK(hosts[i] >= 0);
        struct pmi_line line;
        pmi_line_parse(&line, text);
        CHECK(strlen(pmi_line_field(&line, "value")) < length);
        free(text);
    }
}

int main(void)
{
    known_answers();
    mutations();
}
