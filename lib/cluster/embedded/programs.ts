import { openSync, closeSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../support/input-error.js';
import { describeExit, LAST_WORDS_BYTES, lastWordsOf } from '../last-words.js';
import { tethered } from '../tether.js';

interface Running {
  kill: () => void;
  ended: Promise<unknown>;
}

/** The control plane's processes, each with a log. If one dies unasked, `failed` says which and why. */
export class Programs {
  readonly #running = new Map<string, Running>();
  readonly #failed = new AbortController();

  constructor(private readonly folder: string) {}

  get failed(): AbortSignal {
    return this.#failed.signal;
  }

  logOf(name: string): string {
    return join(this.folder, `${name}.log`);
  }

  start(name: string, file: string, args: string[]): void {
    const log = openSync(this.logOf(name), 'a') as 3;
    // etcd takes every ETCD_ variable for a flag, even one such as ETCD_VERSION that was set for something else.
    const inherited = Object.entries(process.env).filter(([variable]) => !variable.startsWith('ETCD_'));
    // Their heaps are small, so at Go's default they spend much of their time collecting garbage.
    const usual = { GOGC: '300', ...Object.fromEntries(inherited) };
    // The API server would otherwise send the calls to an operator's webhooks to the user's proxy.
    const env = { ...usual, NO_PROXY: [process.env.NO_PROXY ?? process.env.no_proxy, '.svc'].filter(Boolean).join() };
    const subprocess = tethered(file, args, {
      stdout: log,
      stderr: log,
      reject: false,
      cwd: this.folder,
      env,
      extendEnv: false,
    });
    closeSync(log);
    const ended = subprocess.then(async ({ exitCode = 0 }) => {
      if (this.#running.get(name)?.ended !== ended) return;
      const last = lastWordsOf(await this.tail(name, LAST_WORDS_BYTES));
      this.#failed.abort(
        new InputError(
          `${name} ${describeExit(exitCode)}. From its log:\n${last}\nIt is ${file}. Run with --keep to look at its files.`,
        ),
      );
    });
    this.#running.set(name, { ended, kill: () => subprocess.kill('SIGKILL') });
  }

  /** At once: nothing that they hold is worth a graceful end. */
  async kill(...names: string[]): Promise<void> {
    for (const name of names) {
      const program = this.#running.get(name);
      this.#running.delete(name);
      program?.kill();
      await program?.ended;
    }
  }

  get names(): string[] {
    return [...this.#running.keys()];
  }

  async tail(name: string, bytes: number): Promise<string> {
    const file = await open(this.logOf(name));
    try {
      const { size } = await file.stat();
      const { buffer, bytesRead } = await file.read(Buffer.alloc(Math.min(size, bytes)), {
        position: Math.max(0, size - bytes),
      });
      return buffer.toString('utf8', 0, bytesRead);
    } finally {
      await file.close();
    }
  }
}
