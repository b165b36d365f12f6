import { setImmediate } from 'node:timers/promises';
import { unlessAborted } from '../support/clock.js';
import { downWebhookIn } from '../kube/client/api-error.js';
import { Doubted } from '../kube/recorder/recording.js';
import { following } from '../support/signals.js';
import { formatDuration } from '../support/duration.js';
import type { EndEntry } from '../model/history/entry.js';
import { messageOf } from '../support/input-error.js';
import { placeIn, RecordedFailure } from './runtime/conclude.js';
import { createContext, type ScenarioEnv } from './create-context.js';
import { FaultNeverFired } from './faults/fault.js';
import { type NamedFault, StepsCutShort } from './faults/named-fault.js';
import { Missed, PlaceAgain } from './runtime/reach.js';
import type { ScenarioRuntime } from './runtime/runtime.js';
import { settleAndConfirm } from './runtime/settle.js';
import { currentScript, Interrupted, Skip } from './runtime/stopping.js';

const PAUSED_LOOK_MS = 1000;

type Ending = Pick<EndEntry, 'outcome' | 'reason'>;

/** One entry stands for them all, and has none of their values: a script may compare a secret. */
const OWN_ASSERTIONS_HELD = {
  type: 'assertion',
  check: 'expect',
  passed: true,
  subject: '',
  expected: "the script's own assertions to hold",
  observed: 'they held',
} as const;

/** Runs a script, settles, and ends its history. When it resolves, none of the script's writes is under way. */
export async function runScript(env: ScenarioEnv, stoppers: AbortSignal[]): Promise<{ hasObjects: boolean }> {
  const { recording, scenario } = env;
  const { timeoutMs } = recording.timeline.start;
  const attempt = following(...stoppers, recording.unreliable);
  const script = following(attempt.signal);
  const context = await createContext(env, script.signal, attempt.signal);
  const { runtime, faults } = context;
  const { named, stop: stopListening } = faults.listen(scenario.observed, scenario.fault);
  named?.cutsSteps.addEventListener('abort', () => script.abort(named.cutsSteps.reason));
  const hung = new Error(
    `The script did not finish in ${formatDuration(timeoutMs)}. If it needs longer, raise --timeout.`,
  );
  const checkTimeout = () => {
    const leftMs = runtime.isPaused ? PAUSED_LOOK_MS : runtime.timeline.timeoutAt - runtime.now();
    if (leftMs > 0) timer = setTimeout(checkTimeout, leftMs);
    else script.abort(hung);
  };
  let timer = setTimeout(checkTimeout, timeoutMs);

  const seen = { returned: false, endedClean: false, assertionHeld: false, lateErrors: [] as unknown[] };
  const stop = (error: unknown) => {
    // Its verdict can no longer be changed, and may be green.
    if (seen.endedClean) return false;
    if (seen.returned) seen.lateErrors.push(error);
    else script.abort(error);
    return true;
  };
  const onAssertionHeld = () => void (seen.assertionHeld = true);
  const run = async () => {
    if (scenario.hasOperatorPods) await context.admitOperatorPods();
    await named?.prepare();
    await currentScript.run({ stop, onAssertionHeld, file: scenario.file }, () => scenario.script(context));
    // A callback that nobody awaits may be between two verbs, and a rejection that nobody handles is not yet reported.
    await setImmediate();
    await runtime.verbs.close((error) => {
      if (!stop(error)) throw error;
    });
    // A step file was checked before it ran.
    if (scenario.isUsersCode) context.refuseUnusedDevices();
  };

  let ending: Ending = { outcome: 'completed' };
  let checkEnd;
  let isGivenUp = false;
  try {
    await unlessAborted(run(), script.signal);
    seen.returned = true;
    checkEnd = runtime.ending.close();
    runtime.reach.recordMisses();
    if (seen.assertionHeld) recording.record(OWN_ASSERTIONS_HELD);
  } catch (error) {
    isGivenUp = error instanceof PlaceAgain;
    ending = endingOf(script.signal.aborted ? script.signal.reason : error, env);
  }
  clearTimeout(timer);
  script.abort(new Error('The scenario has ended. Await every step in its script.'));
  await runtime.writesDone();

  try {
    for (const fault of faults.armed) fault.finish();
    if (ending.outcome !== 'skipped' && !isGivenUp) await settle(runtime, attempt.signal, checkEnd, named);
  } catch (error) {
    if (ending.outcome === 'completed') ending = endingOf(attempt.signal.aborted ? attempt.signal.reason : error, env);
  }
  if (ending.outcome === 'completed' && seen.lateErrors.length > 0) ending = endingOf(seen.lateErrors[0], env);
  if (recording.timeline.start.trial && env.operators.failed.aborted)
    recording.record({ type: 'crash', reason: messageOf(env.operators.failed.reason) });
  named?.disarm();
  for (const fault of faults.armed) fault.release();
  // The next scenario must not begin while the program is without its watch.
  await Promise.all(faults.armed.map(({ released }) => released));
  stopListening();
  attempt.abort();
  await named?.untilOver().catch(() => undefined);

  seen.endedClean = seen.returned && seen.lateErrors.length === 0 && ending.outcome === 'completed';
  for (const scaled of env.timeScale.scaledTolerations) recording.record({ type: 'scaled-toleration', ...scaled });
  recording.record({ type: 'end', ...ending });
  return { hasObjects: runtime.hasObjects };
}

/** A named fault can also fire after the last step. The settling then begins again when it is over. */
async function settle(
  runtime: ScenarioRuntime,
  signal: AbortSignal,
  checkEnd?: (signal: AbortSignal) => Promise<void>,
  named?: NamedFault,
): Promise<void> {
  if (named?.hasFired === false) {
    const untilFired = following(signal, named.fired);
    await settleAndConfirm(runtime, untilFired.signal, checkEnd)
      .catch((error: unknown) => {
        if (error !== named.fired.reason) throw error;
      })
      .finally(() => untilFired.abort());
    if (!named.fired.aborted) return;
  }
  await named?.untilOver();
  await settleAndConfirm(runtime, signal, named?.cutsSteps.aborted ? undefined : checkEnd);
}

function endingOf(error: unknown, { recording, scenario }: ScenarioEnv): Ending {
  if (error instanceof Interrupted) return { outcome: 'interrupted' };
  if (error instanceof Skip) return { outcome: 'skipped', reason: error.message };
  if ([Doubted, FaultNeverFired, StepsCutShort, RecordedFailure, Missed].some((Class) => error instanceof Class))
    return { outcome: 'completed' };
  const line = placeIn(scenario.file, error);
  const place = line ? ` (${line})` : '';
  // The cluster would refuse the same write to anyone, so this is a finding and no slip in the scenario.
  const webhook = downWebhookIn(messageOf(error));
  if (webhook) {
    const [subject, observed] = [`webhook ${webhook}`, `${messageOf(error)}${place}`];
    recording.record({ type: 'assertion', check: 'webhook', passed: false, subject, expected: 'to be up', observed });
    return { outcome: 'completed' };
  }
  if (!(error instanceof Error) || error.name !== 'AssertionError') {
    return { outcome: 'error', reason: `${messageOf(error)}${place}` };
  }
  recording.record({
    type: 'assertion',
    check: 'expect',
    passed: false,
    subject: '',
    expected: `the script's assertion to hold${place}`,
    observed: error.message,
  });
  return { outcome: 'completed' };
}
