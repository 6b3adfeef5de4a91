float normal_below(float d) {
  float k = 1.0f / (1.0f + 0.2316419f * fabs(d));
  float series = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  float tail = 0.3989422804f * exp(-0.5f * d * d) * series;
  return d > 0 ? 1.0f - tail : tail;
}

kernel void black_scholes(global const float *price, global const float *strike, global const float *years,
                          global float *call, float rate, float volatility, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  float spread = volatility * sqrt(years[i]);
  float d = (log(price[i] / strike[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / spread;
  call[i] = price[i] * normal_below(d) - strike[i] * exp(-rate * years[i]) * normal_below(d - spread);
}
