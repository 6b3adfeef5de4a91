kernel void huge_fill(global uchar *out) { out[get_global_id(0)] = get_global_id(0) * 7 >> 3; }
