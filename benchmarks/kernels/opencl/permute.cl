kernel void permute(global const float *from, global const int *order, global float *to) {
  to[order[get_global_id(0)]] = from[get_global_id(0)];
}
