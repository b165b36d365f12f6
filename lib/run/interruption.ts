import { setMaxListeners } from 'node:events';
import { constants } from 'node:os';
import { onExitCall } from '../script/loading/exit-guard.js';
import { blameScript, Interrupted } from '../script/runtime/stopping.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const STRAYS = ['uncaughtException', 'unhandledRejection'] as const;

/** While it is in force, a signal, a stray error or `process.exit()` stops the run in good order instead of killing the process. */
export class Interruption {
  /** 130 for SIGINT and 143 for SIGTERM, once one has come. */
  exitStatus?: number;
  readonly #stop = new AbortController();
  readonly #restore: (() => void)[] = [];

  constructor(say: (message: string) => void) {
    setMaxListeners(0, this.signal);
    for (const name of SIGNALS) {
      this.#listen(name, () => {
        say(
          this.exitStatus
            ? 'Still cleaning up. That takes 10 s at most, or as long as kind needs to delete its cluster.'
            : `${name}: undoing everything and writing the reports.`,
        );
        this.exitStatus ??= 128 + constants.signals[name];
        this.#stop.abort(new Interrupted('interrupted'));
      });
    }
    // Mocha's own listeners would blame whichever test it happens to be waiting for.
    for (const name of STRAYS) this.#listen(name, (error) => blameScript(error) || this.#stop.abort(error));
    onExitCall((error) => this.#stop.abort(error));
    this.#restore.push(() => onExitCall(undefined));
  }

  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  /** Stops the run for a reason of the caller's own, such as Mocha's --bail. */
  stop(): void {
    this.#stop.abort(new Interrupted('interrupted'));
  }

  end(): void {
    for (const restore of this.#restore.splice(0)) restore();
  }

  #listen(name: string, listener: (value: unknown) => unknown): void {
    const emitter: NodeJS.EventEmitter = process;
    const others = emitter.rawListeners(name) as ((...args: unknown[]) => void)[];
    emitter.on(name, listener);
    for (const other of others) emitter.off(name, other);
    this.#restore.push(() => {
      for (const other of others) emitter.on(name, other);
      emitter.off(name, listener);
    });
  }
}
