constant char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

kernel void encode64(global const uchar *data, global uchar *text) {
  int i = get_global_id(0);
  uint bits = data[3 * i] << 16 | data[3 * i + 1] << 8 | data[3 * i + 2];
  for (int k = 0; k < 4; k++) text[4 * i + k] = DIGITS[bits >> (18 - 6 * k) & 63];
}
