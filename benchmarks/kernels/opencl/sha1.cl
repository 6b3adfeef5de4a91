// Of messages of eight words.
kernel void sha1(global const uint *messages, global uint *digests) {
  const uint start[5] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0};
  uint i = get_global_id(0), w[16] = {[8] = 0x80000000, [15] = 256};
  uint a = start[0], b = start[1], c = start[2], d = start[3], e = start[4];
  for (int k = 0; k < 8; k++) w[k] = messages[8 * i + k];
#pragma unroll
  for (int k = 0; k < 80; k++) {
    if (k >= 16) w[k % 16] = rotate(w[(k - 3) % 16] ^ w[(k - 8) % 16] ^ w[(k - 14) % 16] ^ w[k % 16], 1u);
    uint mixed = k < 20   ? ((b & c) | (~b & d)) + 0x5A827999
                 : k < 40 ? (b ^ c ^ d) + 0x6ED9EBA1
                 : k < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8F1BBCDC
                          : (b ^ c ^ d) + 0xCA62C1D6;
    uint next = rotate(a, 5u) + mixed + e + w[k % 16];
    e = d, d = c, c = rotate(b, 30u), b = a, a = next;
  }
  uint state[5] = {a, b, c, d, e};
  for (int k = 0; k < 5; k++) digests[5 * i + k] = start[k] + state[k];
}
