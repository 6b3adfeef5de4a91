kernel void life(global const uchar *old, global uchar *next, int n) {
  int x = get_global_id(0), y = get_global_id(1), around = 0;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++)
      if (dx || dy) around += old[((y + dy) & (n - 1)) * n + ((x + dx) & (n - 1))];
  next[y * n + x] = around == 3 || (around == 2 && old[y * n + x]);
}
