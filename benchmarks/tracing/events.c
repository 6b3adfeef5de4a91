/* Prints the nanoseconds that one of the cheapest traced calls takes. */
#include <hsa/hsa.h>
#include <stdio.h>
#include <time.h>

enum { CALLS = 200000 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(void) {
  hsa_signal_t signal;
  if (hsa_init() || hsa_signal_create(0, 0, NULL, &signal)) return 1;
  double began = now();
  for (int call = 0; call < CALLS; call++) hsa_signal_add_relaxed(signal, 1);
  printf("%f\n", (now() - began) / CALLS);
}
