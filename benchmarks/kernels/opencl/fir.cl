kernel void fir(global const short *signal, constant short *taps, global int *out) {
  local short window[256 + 32];
  int me = get_local_id(0), i = get_global_id(0), sum = 0;
  window[me] = signal[i];
  if (me < 32) window[256 + me] = signal[i + 256];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = 0; k < 32; k++) sum += taps[k] * window[me + k];
  out[i] = sum;
}
