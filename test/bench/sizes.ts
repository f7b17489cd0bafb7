const SCALE = Number(process.env.BENCH_SCALE || 1);
if (!(SCALE > 0 && SCALE <= 1)) {
  console.error(`BENCH_SCALE is a fraction above 0 and at most 1, not "${process.env.BENCH_SCALE}"`);
  process.exit(2);
}

/** A size or a duration, cut down by BENCH_SCALE for a smoke run. */
export const scaled = (full: number, least = 1): number => Math.max(least, Math.round(full * SCALE));

export const withCommas = (count: number): string => count.toLocaleString('en-US');
