import { now, sleep } from '../support/clock.js';
import { type Pod, podsPath } from '../kube/objects.js';
import { settledAt } from '../model/settling.js';
import type { ScenarioRuntime } from './runtime.js';

const LOOK_EVERY_MS = 50;
const WATCH_BACK_MS = 60_000;

/** Watches for as long as the rule asks, which shortens as pods go. */
export async function untilSettled(runtime: ScenarioRuntime, signal: AbortSignal): Promise<void> {
  const { timeline } = runtime;
  for (let [until, revision, costMs] = [-Infinity, -1, 0]; ;) {
    const began = (timeline.now = runtime.now());
    if (revision !== timeline.revision || until <= began) {
      [until, revision] = [settledAt(timeline), timeline.revision];
      costMs = runtime.now() - began;
    }
    if (until <= began) return;
    // Working that out takes longer with more pods. Spacing it in step keeps its share of the time fixed.
    await sleep(Math.min(until - began, Math.max(LOOK_EVERY_MS, 20 * costMs)), signal);
  }
}

/** Settles, then has a fresh read confirm what the watch says is left. */
export async function settleAndConfirm(runtime: ScenarioRuntime, signal: AbortSignal): Promise<void> {
  const { api, recorder, recording, namespace } = runtime;
  const { timeline } = runtime;
  recording.record({ type: 'settling' });
  await untilSettled(runtime, signal);
  recording.record({ type: 'cutoff' });
  await untilSettled(runtime, signal);

  const began = now();
  if (
    !(await recorder.changes.until(
      () => recorder.isLive,
      signal,
      () => began + WATCH_BACK_MS,
    ))
  ) {
    throw recording.doubt('gap', recording.clockAt(0), 'a watch was cut, and could not be resumed');
  }
  const believed = [...timeline.pods.values()].filter(({ deletedAt }) => deletedAt === undefined);
  if (believed.length > 0) {
    const asked = now();
    const { items } = await api.list<Pod>(podsPath(namespace), {}, { signal });
    const there = new Set(
      items.filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.uid),
    );
    await runtime.untilSeen(
      'pods',
      () => believed.every(({ uid, deletedAt }) => there.has(uid) || deletedAt !== undefined),
      asked,
      signal,
    );
    recording.record({ type: 'confirm', uids: [...there] });
  }

  // Only to report how long the kubelet took.
  const leaving = [...timeline.pods.values()].filter(
    ({ deletedAt, goneAt, node }) => deletedAt !== undefined && goneAt === undefined && node?.ready === 'True',
  );
  const until = leaving.reduce((last, { deletedAt = 0 }) => Math.max(last, deletedAt + runtime.budgetMs), 0);
  await runtime.until(
    () => leaving.every(({ goneAt }) => goneAt !== undefined),
    () => until,
    signal,
  );
}
