// OpenMP target regions of several kinds. Prints what they computed.

#include <omp.h>
#include <stdio.h>

#define N 10000

#pragma omp declare target
int bias = 5;
static int triple(int x) { return 3 * x; }
#pragma omp end declare target

int main(void) {
  static int x[N];
  int on_host = 1, counts[4] = {0};
  long sum = 0;

  bias = 7;
#pragma omp target update to(bias)
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();

#pragma omp target data map(from : x)
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++) x[i] = triple(i) + bias;

#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < N; i++) sum += x[i];
  }

  // Serial code before a parallel region: the other threads wait for the main one to hand out work.
#pragma omp target teams num_teams(4) thread_limit(64) map(tofrom : counts)
  {
    int team = omp_get_team_num();
    counts[team] += 1000 * team;
#pragma omp parallel for
    for (int i = 0; i < 100; i++) {
#pragma omp atomic
      counts[team] += 1;
    }
  }

  printf("on host %d, last %d, sum %ld, counts %d %d\n", on_host, x[N - 1], sum, counts[0], counts[3]);
}
