kernel void wave2d(global const double *now, global const double *before, global double *after, int n) {
  int x = get_global_id(0), y = get_global_id(1), at = y * n + x;
  int west = x ? x - 1 : n - 1, east = x + 1 < n ? x + 1 : 0, north = y ? y - 1 : n - 1, south = y + 1 < n ? y + 1 : 0;
  double around = now[y * n + west] + now[y * n + east] + now[north * n + x] + now[south * n + x];
  after[at] = 2 * now[at] - before[at] + 0.1 * (around - 4 * now[at]);
}
