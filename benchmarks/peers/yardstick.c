// The C side of benchmarks/yardstick: the same cases, by the same names, on Global Arrays and ARMCI.
// It runs on two ranks. Arguments are prefixes of the names to run.
#include <armci.h>
#include <ga.h>
#include <macdecls.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { EDGE = 1024, POINTS = 10000, ARRAYS = 1000, TILE = 32, SAMPLES = 5 };
typedef enum { PUT, GET, ACC } Verb;
typedef enum { RANK_0, BOTH } Who;

static const char *const verb_names[] = {"Put", "Get", "Acc"};
static double two = 2;

static char **wanted;
static int rank;
static double *buffer, *remote;
static int a, b, c, counter, halo;

// The arguments of the case being timed.
static Verb verb;
static int bytes, counts[2], stride = EDGE * sizeof(double), lo[2], hi[2], side, indices[POINTS][2];
static armci_giov_t list;

static bool is_wanted(const char *name) {
  bool any = *wanted == NULL;
  for (char **prefix = wanted; *prefix; prefix++) any |= strstr(name, *prefix) == name;
  return any;
}

static double seconds_for(Who who, void (*operation)(void), long repeats) {
  double start = MPI_Wtime();
  while (repeats--) operation();
  double took = MPI_Wtime() - start;
  if (who == BOTH) GA_Dgop(&took, 1, "max");
  return took;
}

// Prints the median of several samples of at least 20 ms, as package timing does.
static void measure(Who who, void (*operation)(void), const char *format, ...) {
  char name[80];
  va_list values;
  va_start(values, format);
  vsnprintf(name, sizeof name, format, values);
  va_end(values);
  if (!is_wanted(name)) return;
  GA_Sync();
  if (who == BOTH || rank == 0) {
    long repeats = 1;
    while (seconds_for(who, operation, repeats) < 0.02) repeats *= 2;
    double sorted[SAMPLES];
    for (int n = 0; n < SAMPLES; n++) {
      double sample = seconds_for(who, operation, repeats);
      int at = n;
      for (; at > 0 && sorted[at - 1] > sample; at--) sorted[at] = sorted[at - 1];
      sorted[at] = sample;
    }
    if (rank == 0) printf("Benchmark%s\t%ld\t%.1f ns/op\n", name, repeats, 1e9 * sorted[SAMPLES / 2] / repeats);
    fflush(stdout);
  }
  GA_Sync();
}

// Defines an operation that does one of three calls, and completes it remotely if it writes.
#define MOVEMENT(name, put, get, acc) \
  static void name(void) {            \
    if (verb == GET) {                \
      get;                            \
      return;                         \
    }                                 \
    if (verb == PUT) put;             \
    else acc;                         \
    ARMCI_Fence(1);                   \
  }

MOVEMENT(run, ARMCI_Put(buffer, remote, bytes, 1), ARMCI_Get(remote, buffer, bytes, 1),
         ARMCI_Acc(ARMCI_ACC_DBL, &two, buffer, remote, bytes, 1))
MOVEMENT(rows, ARMCI_PutS(buffer, &stride, remote, &stride, counts, 1, 1),
         ARMCI_GetS(remote, &stride, buffer, &stride, counts, 1, 1),
         ARMCI_AccS(ARMCI_ACC_DBL, &two, buffer, &stride, remote, &stride, counts, 1, 1))
MOVEMENT(segments, ARMCI_PutV(&list, 1, 1), ARMCI_GetV(&list, 1, 1), ARMCI_AccV(ARMCI_ACC_DBL, &two, &list, 1, 1))
MOVEMENT(patch, NGA_Put(c, lo, hi, buffer, &side), NGA_Get(c, lo, hi, buffer, &side),
         NGA_Acc(c, lo, hi, buffer, &side, &two))

static void time_rows(Who who, const char *prefix, int height, int width) {
  counts[0] = width * sizeof(double);
  counts[1] = height;
  measure(who, rows, "%s%sS/%dx%d", prefix, verb_names[verb], height, width);
}

static void time_segments(int n, int words) {
  static void *near[EDGE], *far[EDGE];
  for (long i = 0; i < n; i++) {
    near[i] = &buffer[i * words];
    far[i] = &remote[i * 7919 % (EDGE * EDGE / words) * words];
  }
  list = (armci_giov_t){verb == GET ? far : near, verb == GET ? near : far, words * sizeof(double), n};
  measure(RANK_0, segments, "%sV/%dx%dB", verb_names[verb], n, list.bytes);
}

static void time_patch(int n) {
  side = n;
  lo[0] = EDGE / 2, hi[0] = lo[0] + n - 1, hi[1] = n - 1;
  measure(RANK_0, patch, "GA/%s/%dx%d", verb_names[verb], n, n);
}

static void fetch_add(void) { ARMCI_Rmw(ARMCI_FETCH_AND_ADD_LONG, &(long){0}, remote, 1, 1); }

static void malloc_free(void) {
  void *addresses[2];
  ARMCI_Malloc(addresses, 1024);
  ARMCI_Free(addresses[rank]);
}

static void time_armci(void) {
  void *addresses[2];
  ARMCI_Malloc(addresses, sizeof(double[EDGE][EDGE]));
  memset(addresses[rank], 0, sizeof(double[EDGE][EDGE]));
  remote = addresses[1];
  for (verb = PUT; verb <= ACC; verb++) {
    for (const int *size = (int[]){8, 1 << 10, 1 << 16, 1 << 23, 0}; (bytes = *size); size++)
      measure(RANK_0, run, "%s/%dB", verb_names[verb], bytes);
    for (const int *shape = (int[]){1, 1, 16, 16, 1024, 1, 128, 128, 1024, 512, 0}; *shape; shape += 2)
      time_rows(RANK_0, "", shape[0], shape[1]);
    time_segments(1024, 1);
    time_segments(256, 64);
  }
  measure(RANK_0, fetch_add, "FetchAdd");
  verb = ACC;
  time_rows(BOTH, "Contended/", 16, 16);
  measure(BOTH, ARMCI_Barrier, "Barrier");
  measure(BOTH, malloc_free, "MallocFree/1024B");
  ARMCI_Free(addresses[rank]);
}

static void gather(void) { NGA_Gather_flat(c, buffer, *indices, POINTS); }
static void scatter_acc(void) { NGA_Scatter_acc_flat(c, buffer, *indices, POINTS, &two), ARMCI_AllFence(); }
static void read_inc(void) { NGA_Read_inc(counter, (int[]){1, 1}, 1); }
static void dot(void) { GA_Ddot(a, b); }
static void add(void) { GA_Add(&two, a, &two, b, c); }
static void transpose(void) { GA_Transpose(a, c); }
static void update_ghosts(void) { GA_Update_ghosts(halo); }
static void multiply(void) { GA_Dgemm('N', 'N', EDGE, EDGE, EDGE, 1, a, b, 0, c); }

static void create_destroy(void) {
  static int handles[ARRAYS];
  for (int *h = handles; h < handles + ARRAYS; h++) {
    *h = NGA_Create(C_DBL, 2, (int[]){10, 10}, "small", NULL);
    GA_Zero(*h);
  }
  for (int *h = handles; h < handles + ARRAYS; h++) GA_Destroy(*h);
}

static void tasks(void) {
  const int across = EDGE / TILE;
  GA_Zero(counter);
  for (;;) {
    long task = NGA_Read_inc(counter, (int[]){0, 0}, 1);
    if (task >= across * across) break;
    int row = task / across * TILE, column = task % across * TILE;
    NGA_Get(a, (int[]){row, column}, (int[]){row + TILE - 1, column + TILE - 1}, buffer, &(int){TILE});
    for (double *x = buffer; x < buffer + TILE * TILE; x++) *x *= *x;
    NGA_Acc(c, (int[]){column, row}, (int[]){column + TILE - 1, row + TILE - 1}, buffer, &(int){TILE}, &two);
  }
  GA_Sync();
}

static void time_arrays(void) {
  int shape[] = {EDGE, EDGE}, by_rows[] = {-1, EDGE};
  a = NGA_Create(C_DBL, 2, shape, "a", by_rows);
  b = GA_Duplicate(a, "b");
  c = GA_Duplicate(a, "c");
  halo = NGA_Create_ghosts(C_DBL, 2, shape, (int[]){1, 1}, "halo", by_rows);
  counter = NGA_Create(C_LONG, 2, (int[]){2, 2}, "counter", (int[]){-1, 2});
  for (const int *array = (int[]){a, b, c, halo, 0}; *array; array++) GA_Fill(*array, &(double){1});
  GA_Zero(counter);
  for (int i = 0; i < POINTS; i++) {
    long flat = i * 7919L % (EDGE * EDGE);
    indices[i][0] = flat / EDGE, indices[i][1] = flat % EDGE;
  }
  for (verb = PUT; verb <= ACC; verb++) time_patch(1), time_patch(32), time_patch(512);
  measure(RANK_0, gather, "GA/Gather/%d", POINTS);
  measure(RANK_0, scatter_acc, "GA/ScatterAcc/%d", POINTS);
  measure(RANK_0, read_inc, "GA/ReadInc");
  measure(BOTH, GA_Sync, "GA/Sync");
  measure(BOTH, create_destroy, "GA/CreateDestroy/%d", ARRAYS);
  measure(BOTH, dot, "GA/Dot/%d", EDGE);
  measure(BOTH, add, "GA/Add/%d", EDGE);
  measure(BOTH, transpose, "GA/Transpose/%d", EDGE);
  measure(BOTH, update_ghosts, "GA/UpdateGhosts/%d", EDGE);
  measure(BOTH, multiply, "GA/MatMul/%d", EDGE);
  measure(BOTH, tasks, "GA/TaskLoop/%d", EDGE);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  GA_Initialize();
  if (GA_Nnodes() != 2 || !MA_init(C_DBL, 1 << 24, 1 << 24)) GA_Error("two ranks and 256 MiB each are needed", 1);
  wanted = argv + 1;
  rank = GA_Nodeid();
  buffer = ARMCI_Malloc_local(sizeof(double[EDGE][EDGE]));
  for (double *x = buffer; x < buffer + EDGE * EDGE; x++) *x = 1;
  time_armci();
  time_arrays();
  GA_Terminate();
  return MPI_Finalize();
}
