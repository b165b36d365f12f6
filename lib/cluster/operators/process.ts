import { constants } from 'node:os';
import { sleep } from '../../support/clock.js';
import type { RelaySettings } from '../relay/relay.js';
import { tethered } from '../tether.js';
import type { Account } from './container.js';
import type { OperatorLog } from './log.js';
import type { Command } from './operator.js';

/** A child that has left the process group may keep the pipes open for ever. */
const LAST_LINES_MS = 1000;

export interface OperatorProcess {
  /** Resolves with its exit status, once its last line has been read. */
  ended: Promise<number>;
  /** With no warning, and with its children. */
  kill: () => void;
}

/** A way to run an operator. */
export interface Program {
  /** Called once, before the first `launch`. */
  prepare: () => Promise<void>;
  launch: (log: OperatorLog) => Promise<OperatorProcess>;
  /** What it lacks before it is at work, besides its watches. The answer continues the words "the operator". */
  whyNotReady: () => Promise<string | undefined>;
  /** What to do about an exit with this status. */
  adviceOn?: (exitCode: number) => string | undefined;
  close: () => void;
}

/** What it takes to start an operator behind a relay. */
export interface Launcher {
  account: Account;
  relaySettings: RelaySettings;
  /** `stopped` fires when the operator is stopped for good. */
  programFor: (relayUrl: string, stopped: AbortSignal) => Program;
}

export function startProcess({ program, args, folder, env }: Command, log: OperatorLog): OperatorProcess {
  const subprocess = tethered(program, args, { cwd: folder, env, extendEnv: false, buffer: false, reject: false });
  const pipes = [subprocess.stdout, subprocess.stderr];
  for (const pipe of pipes) log.follow(pipe);
  const closed = pipes.map((pipe) => new Promise((resolve) => pipe.once('close', resolve)));
  const over = new AbortController();
  subprocess.once('exit', () => {
    sleep(LAST_LINES_MS, over.signal).then(
      // After a stall of ours, the pipes get one more turn to be read.
      () => setImmediate(() => pipes.forEach((pipe) => pipe.destroy())),
      () => undefined,
    );
  });
  const ended = subprocess.then(async ({ exitCode, signal }) => {
    await Promise.all(closed);
    over.abort();
    return exitCode ?? (signal ? 128 + constants.signals[signal] : 127);
  });
  return { ended, kill: () => subprocess.kill('SIGKILL') };
}
