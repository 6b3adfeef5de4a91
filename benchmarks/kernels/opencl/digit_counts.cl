// The count of the commonest hexadecimal digit of each word, by a private table.
kernel void digit_counts(global const ulong *words, global int *most) {
  int counts[16] = {0}, best = 0;
  ulong word = words[get_global_id(0)];
  for (int k = 0; k < 16; k++, word >>= 4) best = max(best, ++counts[word & 15]);
  most[get_global_id(0)] = best;
}
