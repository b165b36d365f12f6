import { now } from './clock.js';

/** Lets callers wait for a condition that is checked whenever the state behind it changes. */
export class Changes {
  readonly #waiters = new Set<() => void>();

  notify(): void {
    for (const check of this.#waiters) check();
  }

  /** True once `holds`; false if the clock passes `deadline` first. The deadline may move while we wait. */
  until(holds: () => boolean, signal: AbortSignal, deadline: () => number = () => Infinity): Promise<boolean> {
    return new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined;
      const finish = (settle: () => void) => {
        clearTimeout(timer);
        this.#waiters.delete(check);
        signal.removeEventListener('abort', check);
        settle();
      };
      const check = () => {
        try {
          signal.throwIfAborted();
          if (holds()) finish(() => resolve(true));
        } catch (error) {
          finish(() => reject(error));
        }
      };
      const tick = () => {
        const leftMs = deadline() - now();
        if (!this.#waiters.has(check)) return;
        if (leftMs <= 0) finish(() => resolve(false));
        else timer = setTimeout(tick, Math.min(leftMs, 60_000));
      };
      this.#waiters.add(check);
      signal.addEventListener('abort', check);
      check();
      tick();
    });
  }
}
