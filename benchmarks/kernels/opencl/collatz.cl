kernel void collatz(global int *lengths) {
  ulong n = get_global_id(0) + 1;
  int steps = 0;
  for (; n != 1; steps++) n = n & 1 ? 3 * n + 1 : n >> 1;
  lengths[get_global_id(0)] = steps;
}
