#include "base/say.h"

#include "base/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int say_rank = -1;

static void say_with(const char *format, va_list arguments)
{
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    if (say_rank < 0)
        dprintf(STDERR_FILENO, "ferry: %s\n", text);
    else
        dprintf(STDERR_FILENO, "ferry: rank %d: %s\n", say_rank, text);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_with(format, arguments);
    va_end(arguments);
}

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_with(format, arguments);
    va_end(arguments);
    fflush(NULL);
    _exit(EXIT_FAILURE);
}

void explain_with(const char *format, va_list arguments)
{
    /* The arguments may quote the previous explanation. */
    char text[EXPLANATION_SIZE];
    int start = this_thread.call ? snprintf(text, sizeof text, "%s: ", this_thread.call->name) : 0;
    vsnprintf(text + start, sizeof text - start, format, arguments);
    thread_clean_up_at_exit();
    if (!this_thread.explanation)
        this_thread.explanation = malloc(EXPLANATION_SIZE);
    if (this_thread.explanation)
        memcpy(this_thread.explanation, text, strlen(text) + 1);
}

bool explain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    explain_with(format, arguments);
    va_end(arguments);
    return false;
}

const char *explanation(void)
{
    return this_thread.explanation ? this_thread.explanation : "out of memory";
}
