/* Times MPI's windows and ARMCI-MPI's mutexes on two ranks, under the names and in the way of
 * benchmarks/rma.
 *
 *     mpicc -O3 rma.c -larmci -o rma && mpiexec -n 2 ./rma [NAME-PREFIX ...]
 */
#include <armci.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH = 8192, BYTES = 8 * LENGTH, STREAM = 1024, SAMPLES = 5 };
enum { ALONE, TOGETHER };
enum flavour { ALLOCATED, CREATED, DYNAMIC, SHARED };

static int rank, prefix_count;
static char **prefixes;
static int64_t data[LENGTH], result[LENGTH];

/* Reports whether a prefix picks a name or, if it is a group, any name that starts with it. */
static int picked(const char *name, int group) {
    for (int i = 0; i < prefix_count; i++)
        if (!strncmp(name, prefixes[i], strlen(prefixes[i])) || (group && !strncmp(name, prefixes[i], strlen(name))))
            return 1;
    return prefix_count == 0;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A timer doubles its repeats until a sample takes 20 ms, and prints the median of five more. */
struct timer {
    char name[64];
    int together, taken;
    long repeats;
    double start, samples[SAMPLES];
};

static int another_sample(struct timer *t) {
    if (t->repeats == 0) {
        t->repeats = 1, t->taken = -1;
    } else {
        double took = MPI_Wtime() - t->start;
        if (t->together)
            MPI_Allreduce(MPI_IN_PLACE, &took, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        if (t->taken >= 0)
            t->samples[t->taken++] = 1e9 * took / t->repeats;
        else if (took < 0.02)
            t->repeats *= 2;
        else
            t->taken = 0;
    }
    if (t->taken == SAMPLES && rank == 0) {
        qsort(t->samples, SAMPLES, sizeof(double), by_value);
        printf("Benchmark%s\t%ld\t%.1f ns/op\n", t->name, t->repeats, t->samples[SAMPLES / 2]);
        fflush(stdout);
    }
    t->start = MPI_Wtime();
    return t->taken < SAMPLES;
}

/* Times BODY, which may use the count i. Each sample starts with BEFORE and ends with AFTER. */
#define TIME_WITHIN(group, case_name, who, BEFORE, BODY, AFTER)            \
    do {                                                                   \
        struct timer t = {.together = who};                                \
        snprintf(t.name, sizeof t.name, "%s%s", group, case_name);         \
        if (!picked(t.name, 0))                                            \
            break;                                                         \
        while ((who == TOGETHER || rank == 0) && another_sample(&t)) {     \
            BEFORE;                                                        \
            for (long i = 0; i < t.repeats; i++) {                         \
                BODY;                                                      \
            }                                                              \
            AFTER;                                                         \
        }                                                                  \
        MPI_Barrier(MPI_COMM_WORLD);                                       \
    } while (0)
#define TIME(group, case_name, who, BODY) TIME_WITHIN(group, case_name, who, , BODY, )

static MPI_Win make(enum flavour flavour, void *memory) {
    MPI_Win w;
    void *base;
    if (flavour == ALLOCATED)
        MPI_Win_allocate(BYTES, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &w);
    else if (flavour == SHARED)
        MPI_Win_allocate_shared(BYTES, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &w);
    else if (flavour == CREATED)
        MPI_Win_create(memory, BYTES, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &w);
    else
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &w);
    return w;
}

static void put(MPI_Win w, int64_t *from, int n, int to, MPI_Aint at) { MPI_Put(from, n, MPI_INT64_T, to, at, n, MPI_INT64_T, w); }
static void get(MPI_Win w, int64_t *into, int n, MPI_Aint at) { MPI_Get(into, n, MPI_INT64_T, 1, at, n, MPI_INT64_T, w); }
static void add(MPI_Win w, int64_t *from, int n, MPI_Aint at) { MPI_Accumulate(from, n, MPI_INT64_T, 1, at, n, MPI_INT64_T, MPI_SUM, w); }

static void flavour_cases(const char *group, enum flavour flavour, int buffered) {
    if (!picked(group, 1))
        return;
    static int64_t ordinary[LENGTH];
    void *memory = ordinary;
    if (buffered)
        MPI_Alloc_mem(BYTES, MPI_INFO_NULL, &memory);
    MPI_Win w = make(flavour, memory);
    MPI_Aint at = 0;
    if (flavour == DYNAMIC) {
        MPI_Win_attach(w, memory, BYTES);
        MPI_Get_address(memory, &at);
        MPI_Bcast(&at, 1, MPI_AINT, 1, MPI_COMM_WORLD);
    }
    MPI_Win_lock_all(0, w);
    for (int n = 1; n <= LENGTH; n *= LENGTH) {
        TIME(group, n == 1 ? "Put/8" : "Put/65536", ALONE, put(w, data, n, 1, at); MPI_Win_flush(1, w));
        TIME(group, n == 1 ? "Get/8" : "Get/65536", ALONE, get(w, result, n, at); MPI_Win_flush(1, w));
        TIME(group, n == 1 ? "Acc/8" : "Acc/65536", ALONE, add(w, data, n, at); MPI_Win_flush(1, w));
    }
    TIME(group, "FetchAdd", ALONE, MPI_Fetch_and_op(data, result, MPI_INT64_T, 1, at, MPI_SUM, w); MPI_Win_flush(1, w));
    TIME(group, "CompareSwap", ALONE, int64_t expected = result[0];
         MPI_Compare_and_swap(data, &expected, result, MPI_INT64_T, 1, at, w); MPI_Win_flush(1, w));
    MPI_Win_unlock_all(w);
    MPI_Win_free(&w);
    TIME(group, "MakeFree", TOGETHER, w = make(flavour, memory); MPI_Win_free(&w));
    if (buffered)
        MPI_Free_mem(memory);
}

static void flush_if_last(MPI_Win w, long i) {
    if (i % STREAM == STREAM - 1)
        MPI_Win_flush(1, w);
}

static void synchronisation_cases(void) {
    MPI_Win w = make(ALLOCATED, NULL);
    int peer = 1 - rank;
    MPI_Group world, other;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &peer, &other);
    TIME_WITHIN("Sync/", "Fence", TOGETHER, MPI_Win_fence(0, w), put(w, data, 1, peer, 0); MPI_Win_fence(0, w),
                MPI_Win_fence(MPI_MODE_NOSUCCEED, w));
    TIME("Sync/", "PostStart", TOGETHER, MPI_Win_post(other, 0, w); MPI_Win_start(other, 0, w);
         put(w, data, 1, peer, 0); MPI_Win_complete(w); MPI_Win_wait(w));
    TIME("Sync/", "LockExclusive", ALONE, MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, w); put(w, data, 1, 1, 0); MPI_Win_unlock(1, w));
    TIME("Sync/", "LockShared", ALONE, MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w); put(w, data, 1, 1, 0); MPI_Win_unlock(1, w));
    TIME("Sync/", "LockContended", TOGETHER, MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, w); put(w, data, 1, 1, 0); MPI_Win_unlock(1, w));
    TIME("Sync/", "LockAll", ALONE, MPI_Win_lock_all(0, w); put(w, data, 1, 1, 0); MPI_Win_unlock_all(w));
#define STREAM_CASE(name, OPERATION) \
    TIME_WITHIN("Stream/", name, ALONE, MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w), OPERATION; flush_if_last(w, i), MPI_Win_unlock(1, w))
    STREAM_CASE("Put", put(w, &data[i % STREAM], 1, 1, i % STREAM));
    STREAM_CASE("Get", get(w, &result[i % STREAM], 1, i % STREAM));
    STREAM_CASE("Acc", add(w, &data[i % STREAM], 1, 0));
    MPI_Win_free(&w);
}

static void mutex_cases(void) {
    if (!picked("Mutex/", 1))
        return;
    ARMCI_Init();
    ARMCI_Create_mutexes(1);
    TIME("Mutex/", "Alone", ALONE, ARMCI_Lock(0, 1); ARMCI_Unlock(0, 1));
    TIME("Mutex/", "Contended", TOGETHER, ARMCI_Lock(0, 1); ARMCI_Unlock(0, 1));
    ARMCI_Destroy_mutexes();
    ARMCI_Finalize();
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    prefixes = argv + 1, prefix_count = argc - 1;
    for (int i = 0; i < LENGTH; i++)
        data[i] = 1;
    flavour_cases("Allocated/", ALLOCATED, 0);
    flavour_cases("Created/", CREATED, 0);
    flavour_cases("CreatedBuffer/", CREATED, 1);
    flavour_cases("Dynamic/", DYNAMIC, 0);
    flavour_cases("DynamicBuffer/", DYNAMIC, 1);
    flavour_cases("Shared/", SHARED, 0);
    synchronisation_cases();
    mutex_cases();
    return MPI_Finalize();
}
