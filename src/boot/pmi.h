/* What the two halves of the PMI-1 client share. A function that fails explains why and returns false. */
#pragma once
#include "boot/launcher.h"

/* Sends a request, and checks that the reply is a success with the command `expected`. */
PRINTF_LIKE(2) bool pmi_ask(const char *expected, const char *format, ...);
bool pmi_ask_with(const char *expected, const char *text);

/* Of the latest reply. */
const char *pmi_reply_field(const char *name);

bool pmi_get_key(const char *key, char *value, size_t size);

INTERNAL const struct launcher_services pmi_services;
