/* ISA-L and libsodium. They are loaded when the network opens, so that a job on one host does not wait for them. */
#pragma once
#include "base/compiler.h"

#include <isa-l/crc.h>
#include <sodium/crypto_auth_hmacsha256.h>
#include <sodium/crypto_box.h>
#include <sodium/crypto_scalarmult.h>
#include <sodium/crypto_verify_32.h>
#include <sodium/utils.h>

INTERNAL struct libraries {
    __typeof__(crc32_iscsi) *crc32c;
    __typeof__(crypto_auth_hmacsha256) *hmac;
    __typeof__(crypto_verify_32) *compare_secrets;
    __typeof__(crypto_scalarmult_base) *derive_public_key;
    __typeof__(crypto_box_beforenm) *agree_on_secret;
    __typeof__(crypto_box_easy_afternm) *seal;
    __typeof__(crypto_box_open_easy_afternm) *unseal;
    __typeof__(sodium_bin2base64) *to_base64;
    __typeof__(sodium_base642bin) *from_base64;
} libraries;

/* These explain a failure and return false. */
bool libraries_load(void);
bool libraries_find(void *function, const char *library, const char *name);
