kernel void find_roots(global const int *parents, global int *roots) {
  int node = get_global_id(0);
  while (parents[node] != node) node = parents[node];
  roots[get_global_id(0)] = node;
}
