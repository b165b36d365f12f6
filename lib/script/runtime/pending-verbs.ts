/** The verbs and assertions that a script has started and that have not finished. */
export class PendingVerbs {
  /** Each verb is kept as the error that it would be, because that has the line of the script in its stack. */
  readonly #pending = new Set<Error>();
  readonly #assertions: Promise<unknown>[] = [];
  #onLateVerb?: (error: Error) => void;

  /** Calls `start`. If that gives a promise, the verb is pending until the promise settles. */
  track<T>(name: string, start: () => T): T {
    const notAwaited = new Error(
      `${name} was ${this.#onLateVerb ? 'called after' : 'still under way when'} the script returned. Await it, and any function that calls it.`,
    );
    // Added first, so that it comes before the verbs that it calls itself.
    this.#pending.add(notAwaited);
    const finished = () => this.#pending.delete(notAwaited);
    let result: T | undefined;
    try {
      result = start();
    } finally {
      if (!(result instanceof Promise)) finished();
    }
    if (!(result instanceof Promise)) return result;
    this.#onLateVerb?.(notAwaited);
    return result.finally(finished) as T;
  }

  /** Also keeps hold of the outcome, so that a failure counts whether or not the script awaits it. */
  trackAssertion(name: string, start: () => Promise<void>): Promise<void> {
    const assertion = this.track(name, start);
    this.#assertions.push(assertion);
    assertion.catch(() => undefined);
    return assertion;
  }

  /**
   * For when the script has returned. Rejects if an assertion fails, or else if anything was pending.
   * From then on, `onLateVerb` is told of each verb that is still called.
   */
  async close(onLateVerb: (error: Error) => void): Promise<void> {
    const [oldest] = this.#pending;
    await Promise.all(this.#assertions);
    if (oldest) throw oldest;
    this.#onLateVerb = onLateVerb;
  }
}

type Method = (this: object, ...args: unknown[]) => unknown;

/** Tracks every method of a class, so that a new verb cannot be left out. `subject` is what a script calls one. */
export function trackMethods(
  subject: string,
  { prototype }: { prototype: { runtime: { verbs: PendingVerbs } } },
): void {
  for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors<object>(prototype))) {
    if (name === 'constructor' || typeof value !== 'function') continue;
    Reflect.set(prototype, name, function (this: typeof prototype, ...args: unknown[]) {
      return this.runtime.verbs.track(`${subject}.${name}()`, () => (value as Method).apply(this, args));
    });
  }
}

/** The same for one object of a class that is not ours, such as a typed client. */
export function withTrackedMethods<T>(subject: string, object: T, verbs: PendingVerbs): T {
  return new Proxy(object as object, {
    get(target, name) {
      const value: unknown = Reflect.get(target, name);
      if (name === 'constructor' || typeof value !== 'function') return value;
      return (...args: unknown[]) =>
        verbs.track(`${subject}.${String(name)}()`, () => (value as Method).apply(target, args));
    },
  }) as T;
}
