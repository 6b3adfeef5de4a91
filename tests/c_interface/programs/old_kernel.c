// Allocates as on a kernel older than Linux 6.13, which has no guard markers. Exits with the line that failed.

#define _GNU_SOURCE
#include <errno.h>
#include <hsa.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPECT(condition) ((condition) || (exit(__LINE__), 0))

enum { GUARD_INSTALL = 102, BLOCKS = 70000, PROTECTED_BLOCKS = 8192 };

int madvise(void *start, size_t size, int advice) {
  return advice == GUARD_INSTALL ? (errno = EINVAL, -1) : syscall(SYS_madvise, start, size, advice);
}

static int readable(const char *address) {
  int ends[2];
  EXPECT(!pipe(ends));
  int written = write(ends[1], address, 1);
  close(ends[0]), close(ends[1]);
  return written == 1;
}

static int mappings(void) {
  FILE *file = fopen("/proc/self/maps", "r");
  int count = 0;
  for (int character; (character = fgetc(file)) != EOF;) count += character == '\n';
  fclose(file);
  return count;
}

static hsa_status_t first_region(hsa_region_t region, void *found) {
  *(hsa_region_t *)found = region;
  return HSA_STATUS_INFO_BREAK;
}

static hsa_status_t of_first_agent(hsa_agent_t agent, void *found) {
  return hsa_agent_iterate_regions(agent, first_region, found);
}

int main(void) {
  hsa_region_t region;
  char *block;
  EXPECT(!hsa_init() && hsa_iterate_agents(of_first_agent, &region) == HSA_STATUS_INFO_BREAK);
  int before = mappings();

  const size_t page = getpagesize(), sizes[] = {page, 3 * page, 2 << 20};
  for (int index = 0; index < 3; index++) {
    size_t size = sizes[index];
    EXPECT(!hsa_memory_allocate(region, size, (void **)&block));
    EXPECT(!readable(block - 1) && readable(block) && readable(block + size - 1) && !readable(block + size));
    char *freed = block;
    EXPECT(!hsa_memory_free(block) && !readable(freed));
  }

  for (int count = 0; count < BLOCKS; count++) EXPECT(!hsa_memory_allocate(region, 1, (void **)&block));
  EXPECT(mappings() - before < 2 * PROTECTED_BLOCKS + 500);
  *block = 1;
  EXPECT(!hsa_memory_free(block) && *block == 0);
  EXPECT(!hsa_shut_down() && mappings() - before < 100);
}
