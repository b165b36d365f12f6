import { createInterface } from 'node:readline';
import pLimit from 'p-limit';
import { unlessAborted } from '../../support/clock.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';

/** The person who runs the scenario. */
export interface Tester {
  say: (message: string) => void;
  /** A command that shows the scenario's pods. */
  lookCommand: string;
}

/** Scenarios run side by side, and there is one keyboard. */
const inTurn = pLimit(1);

/** Waits for Enter on a terminal. The cluster's clocks run on, and the scenario's timeout does not. */
export async function pause(runtime: ScenarioRuntime, { say, lookCommand }: Tester, message?: string): Promise<void> {
  const { recording, timeline, signal } = runtime;
  if (!process.stdin.isTTY || process.env.CI) {
    runtime.note('A pause was passed over, because the run had no terminal.');
    return;
  }
  const ask = async () => {
    signal.throwIfAborted();
    say(`${timeline.start.id} is paused${message ? `: ${message}` : '.'}\n  ${lookCommand}\n  Press Enter to go on.`);
    const lines = createInterface({ input: process.stdin, terminal: false });
    const entered = new Promise((resolve) => lines.once('line', resolve).once('close', resolve));
    await unlessAborted(entered, signal).finally(() => lines.close());
  };
  const from = runtime.now();
  runtime.isPaused = true;
  try {
    await inTurn(ask);
  } finally {
    runtime.isPaused = false;
    recording.record({ type: 'pause', from });
  }
}
