__attribute__((noinline)) uint factor_of_odd(uint number) {
  for (uint divisor = 3; divisor * divisor <= number; divisor += 2)
    if (number % divisor == 0) return divisor;
  return number;
}

kernel void least_factor(global uint *out, uint first) {
  out[get_global_id(0)] = factor_of_odd(first + 2 * get_global_id(0));
}
