/** `npm run test:nightly` sets this. Repeats and whole catalogues then have their full size, and otherwise a sample runs. */
export const NIGHTLY = process.env.NIGHTLY === '1';

/** An experiment that several tests look at. The first test that asks for it starts it, and each gets its outcome. */
export function lazily(experiment) {
  let outcome;
  return () => (outcome ??= experiment());
}

/** Like `lazily`, for experiments that must overlap, or that mostly wait. All start together, and each fails by itself. */
export function sideBySide(experiments) {
  const startAll = lazily(() => {
    const outcomes = Object.values(experiments).map(async (experiment) => experiment());
    // A failure belongs to the test that asks for it later.
    void Promise.allSettled(outcomes);
    return outcomes;
  });
  return Object.fromEntries(Object.keys(experiments).map((name, index) => [name, () => startAll()[index]]));
}
