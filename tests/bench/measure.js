/** Times `work` after a warm-up, and gives the median and the 95th percentile in milliseconds. */
export async function time(work, runs = 200, warmUp = 10) {
  const times = [];
  for (let i = -warmUp; i < runs; i++) {
    const start = performance.now();
    await work(i);
    if (i >= 0) times.push(performance.now() - start);
  }
  return summarise(times);
}

export function summarise(times) {
  const sorted = times.toSorted((a, b) => a - b);
  const at = share => sorted[Math.ceil(share * sorted.length) - 1];
  return { median: at(0.5), p95: at(0.95) };
}
