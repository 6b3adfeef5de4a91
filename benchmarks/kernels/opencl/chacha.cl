#define QUARTER(a, b, c, d)                                                         \
  s[a] += s[b], s[d] = rotate(s[d] ^ s[a], 16u), s[c] += s[d], s[b] = rotate(s[b] ^ s[c], 12u), \
  s[a] += s[b], s[d] = rotate(s[d] ^ s[a], 8u), s[c] += s[d], s[b] = rotate(s[b] ^ s[c], 7u)

// ChaCha's rounds on a counter, folded to one word.
kernel void chacha(global uint *out, int double_rounds) {
  uint s[16], folded = 0;
  for (int k = 0; k < 16; k++) s[k] = get_global_id(0) * 16 + k;
  for (int turn = 0; turn < double_rounds; turn++) {
    QUARTER(0, 4, 8, 12), QUARTER(1, 5, 9, 13), QUARTER(2, 6, 10, 14), QUARTER(3, 7, 11, 15);
    QUARTER(0, 5, 10, 15), QUARTER(1, 6, 11, 12), QUARTER(2, 7, 8, 13), QUARTER(3, 4, 9, 14);
  }
  for (int k = 0; k < 16; k++) folded ^= s[k];
  out[get_global_id(0)] = folded;
}
