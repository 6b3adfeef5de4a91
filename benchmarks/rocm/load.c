// Prints the seconds that it takes to load a code object from memory and freeze it, as HIP does.

#include <hsa/hsa.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define HSA(call) ((call) == HSA_STATUS_SUCCESS || (fprintf(stderr, "%s failed\n", #call), exit(1), 0))

static hsa_status_t keep_last(hsa_agent_t agent, void *last) {
  *(hsa_agent_t *)last = agent;
  return HSA_STATUS_SUCCESS;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

int main(void) {
  size_t room = 1 << 30;
  char *image = malloc(room);
  size_t size = fread(image, 1, room, stdin);
  hsa_agent_t agent;
  hsa_executable_t executable;
  hsa_code_object_reader_t reader;
  HSA(hsa_init());
  HSA(hsa_iterate_agents(keep_last, &agent));

  double start = now();
  HSA(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL, &executable));
  HSA(hsa_code_object_reader_create_from_memory(image, size, &reader));
  HSA(hsa_executable_load_agent_code_object(executable, agent, reader, NULL, NULL));
  HSA(hsa_executable_freeze(executable, NULL));
  printf("%f\n", now() - start);
}
