kernel void cube_root(global const double *x, global double *y) {
  double wanted = x[get_global_id(0)], root = wanted, step;
  do {
    step = (root - wanted / (root * root)) / 3;
    root -= step;
  } while (fabs(step) > 1e-9);
  y[get_global_id(0)] = root;
}
