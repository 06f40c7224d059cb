const SEED = 20260903;

export interface Runs {
  numRuns: number;
  seed?: number;
  interruptAfterTimeLimit?: number;
  markInterruptAsFailure?: boolean;
}

/** Parameters for fast-check: the same few runs every time, or with FUZZ_SECONDS new ones for that long. */
export function runs(quickCount: number): Runs {
  const seconds = Number(process.env.FUZZ_SECONDS);
  if (!(seconds > 0)) return { seed: SEED, numRuns: quickCount };
  return { numRuns: Number.MAX_SAFE_INTEGER, interruptAfterTimeLimit: seconds * 1000, markInterruptAsFailure: false };
}
