/* MPI_Dims_create: the factors whose largest and smallest are closest, found by branch and bound. */
#include "generated/topology.h"
#include "object/error.h"

#include <limits.h>

/* No int has more prime factors, or more divisors. */
enum { MOST_FACTORS = 31, MOST_DIVISORS = 1600 };

struct search {
    int divisors[MOST_DIVISORS], divisor_count; /* ascending */
    int count;
    int factors[MOST_FACTORS], best[MOST_FACTORS]; /* descending */
    int best_spread;
};

static void list_divisors(struct search *search, int number)
{
    int count = 0;
    for (int divisor = 1; divisor <= number / divisor; divisor++)
        if (number % divisor == 0)
            search->divisors[count++] = divisor;
    for (int i = count - 1; i >= 0; i--)
        if (number / search->divisors[i] != search->divisors[i])
            search->divisors[count++] = number / search->divisors[i];
    search->divisor_count = count;
}

/* Stops growing once it is past any int. */
static int64_t power(int base, int exponent)
{
    int64_t result = 1;
    while (exponent-- > 0 && result <= INT_MAX)
        result *= base;
    return result;
}

/* Of two with one spread, that whose small factors are larger is nearer to a cube. */
static bool beats_best(const struct search *search)
{
    int place = search->count - 1, spread = search->factors[0] - search->factors[place];
    while (place > 0 && search->factors[place] == search->best[place])
        place--;
    return spread != search->best_spread ? spread < search->best_spread : search->factors[place] > search->best[place];
}

/* Tries each way to make `rest` from the factors at `place` and after. */
static void extend(struct search *search, int place, int rest)
{
    int later = search->count - place - 1;
    for (int i = 0; i < search->divisor_count; i++) {
        int factor = search->divisors[i];
        if (factor > rest || (place > 0 && factor > search->factors[place - 1]))
            return;
        if (rest % factor != 0 || power(factor, later) < rest / factor)
            continue;
        search->factors[place] = factor;
        int64_t least_to_win = (int64_t)search->factors[0] - search->best_spread;
        if (least_to_win > 1 && power((int)least_to_win, later) > rest / factor)
            return;
        if (later > 0) {
            extend(search, place + 1, rest / factor);
        } else if (beats_best(search)) {
            search->best_spread = search->factors[0] - factor;
            memcpy(search->best, search->factors, sizeof search->best);
        }
    }
}

int ferry_dims_create(int nnodes, int ndims, int dims[])
{
    if (nnodes < 1)
        return fail(MPI_ERR_ARG, "nnodes is %d, but must be positive", nnodes);
    if (ndims < 0)
        return fail(MPI_ERR_DIMS, "ndims is %d, which is negative", ndims);
    int rest = nnodes, open = 0;
    for (int i = 0; i < ndims; i++) {
        if (dims[i] < 0)
            return fail(MPI_ERR_DIMS, "dims[%d] is %d, which is negative", i, dims[i]);
        if (dims[i] > 0 && rest % dims[i] != 0)
            return fail(MPI_ERR_DIMS, "nnodes is %d, which is no multiple of the given dims", nnodes);
        rest /= dims[i] ? dims[i] : 1;
        open += dims[i] == 0;
    }
    if (open == 0 && rest > 1)
        return fail(MPI_ERR_DIMS, "nnodes is %d, but the given dims make %d and none is 0", nnodes, nnodes / rest);
    struct search search = {.count = (int)clamp64(open, 1, MOST_FACTORS), .best_spread = INT_MAX};
    list_divisors(&search, rest);
    extend(&search, 0, rest);
    for (int i = 0, place = 0; i < ndims; i++)
        if (dims[i] == 0)
            dims[i] = place < search.count ? search.best[place++] : 1;
    return MPI_SUCCESS;
}
