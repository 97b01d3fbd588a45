#include "object/error.h"

#include "base/memory.h"
#include "base/thread.h"
#include "generated/errors.h"

#include <stdio.h>

static const struct error_class {
    int value;
    const char *name, *meaning;
} classes[] = {
#define CLASS(name, meaning) {name, #name, meaning},
#include "object/error_classes.def"
};

/* Indexed by the code's distance above MPI_ERR_LASTCODE. */
static struct user_error {
    int error_class; /* its own code for a class, and 0 once it is removed */
    char *text;
} * user_errors;
static int user_error_count;

int last_used_error_code = MPI_ERR_LASTCODE;

int fail_as_explained(int error)
{
    this_thread.explained_error = error;
    return error;
}

int fail(int error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    explain_with(format, arguments);
    va_end(arguments);
    return fail_as_explained(error);
}

int fail_for_memory(const char *what)
{
    return fail(MPI_ERR_NO_MEM, "out of memory for %s", what);
}

static const struct error_class *find_class(int error)
{
    for (size_t i = 0; i < ARRAY_LENGTH(classes); i++)
        if (classes[i].value == error)
            return &classes[i];
    return NULL;
}

static struct user_error *find_user_error(int code)
{
    int64_t index = (int64_t)code - MPI_ERR_LASTCODE - 1;
    return index >= 0 && index < user_error_count && user_errors[index].error_class ? &user_errors[index] : NULL;
}

const char *error_name(int error)
{
    const struct error_class *found = find_class(error);
    return found ? found->name : "a user's error";
}

int ferry_error_class(int errorcode, int *errorclass)
{
    const struct user_error *added = find_user_error(errorcode);
    if (!added && !find_class(errorcode))
        return fail(MPI_ERR_ARG, "errorcode is %d, which is no error code", errorcode);
    *errorclass = added ? added->error_class : errorcode;
    return MPI_SUCCESS;
}

int ferry_error_string(int errorcode, char *string, int *resultlen)
{
    const struct user_error *added = find_user_error(errorcode);
    const struct error_class *standard = find_class(errorcode);
    if (!added && !standard)
        return fail(MPI_ERR_ARG, "errorcode is %d, which is no error code", errorcode);
    if (added)
        copy_text(string, MPI_MAX_ERROR_STRING, added->text ? added->text : "");
    else if (errorcode != MPI_SUCCESS && errorcode == this_thread.explained_error)
        snprintf(string, MPI_MAX_ERROR_STRING, "%s: %s", standard->meaning, explanation());
    else
        copy_text(string, MPI_MAX_ERROR_STRING, standard->meaning);
    *resultlen = (int)strlen(string);
    return MPI_SUCCESS;
}

/* With an `error_class` of 0, adds a class. */
static int add_user_error(int error_class)
{
    int index = 0;
    while (index < user_error_count && user_errors[index].error_class)
        index++;
    if (index == user_error_count)
        user_errors = must_reallocate(user_errors, ++user_error_count * sizeof *user_errors);
    int code = MPI_ERR_LASTCODE + 1 + index;
    user_errors[index] = (struct user_error){error_class ? error_class : code, NULL};
    last_used_error_code = MPI_ERR_LASTCODE + user_error_count;
    return code;
}

static int remove_user_error(int code)
{
    struct user_error *added = find_user_error(code);
    if (added->text)
        return fail(MPI_ERR_ARG, "error %d still has a string; call MPI_Remove_error_string first", code);
    *added = (struct user_error){0};
    while (user_error_count > 0 && !user_errors[user_error_count - 1].error_class)
        user_error_count--;
    last_used_error_code = MPI_ERR_LASTCODE + user_error_count;
    return MPI_SUCCESS;
}

static bool is_user_class(int code)
{
    const struct user_error *added = find_user_error(code);
    return added && added->error_class == code;
}

int ferry_add_error_class(int *errorclass)
{
    *errorclass = add_user_error(0);
    return MPI_SUCCESS;
}

int ferry_add_error_code(int errorclass, int *errorcode)
{
    if (errorclass == MPI_SUCCESS || (!find_class(errorclass) && !is_user_class(errorclass)))
        return fail(MPI_ERR_ARG, "errorclass is %d, which is no error class", errorclass);
    *errorcode = add_user_error(errorclass);
    return MPI_SUCCESS;
}

static int not_added(int errorcode)
{
    return fail(MPI_ERR_ARG, "errorcode is %d, which is not a code that the program added", errorcode);
}

int ferry_add_error_string(int errorcode, const char *string)
{
    struct user_error *added = find_user_error(errorcode);
    if (!added)
        return not_added(errorcode);
    free(added->text);
    added->text = must_duplicate(string);
    return MPI_SUCCESS;
}

int ferry_remove_error_string(int errorcode)
{
    struct user_error *added = find_user_error(errorcode);
    if (!added)
        return not_added(errorcode);
    free(added->text);
    added->text = NULL;
    return MPI_SUCCESS;
}

int ferry_remove_error_code(int errorcode)
{
    if (!find_user_error(errorcode) || is_user_class(errorcode))
        return not_added(errorcode);
    return remove_user_error(errorcode);
}

int ferry_remove_error_class(int errorclass)
{
    if (!is_user_class(errorclass))
        return fail(MPI_ERR_ARG, "errorclass is %d, which is not a class that the program added", errorclass);
    struct user_error *added = find_user_error(errorclass);
    for (int i = 0; i < user_error_count; i++)
        if (user_errors[i].error_class == errorclass && &user_errors[i] != added)
            return fail(MPI_ERR_ARG, "errorclass %d still has the code %d", errorclass, MPI_ERR_LASTCODE + 1 + i);
    return remove_user_error(errorclass);
}
