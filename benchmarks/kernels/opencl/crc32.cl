// Of each run of 16 words, by a table.
kernel void crc32(global const uint *words, constant uint *table, global uint *sums) {
  size_t i = get_global_id(0);
  uint sum = ~0u;
  for (int k = 0; k < 16; k++) {
    sum ^= words[16 * i + k];
    for (int byte = 0; byte < 4; byte++) sum = table[sum & 255] ^ sum >> 8;
  }
  sums[i] = ~sum;
}
