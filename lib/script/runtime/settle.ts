import { now, sleep } from '../../support/clock.js';
import { ignoring } from '../../kube/client/api-error.js';
import { type Node, nodePath } from '../../kube/objects.js';
import { compareNodes, comparePods } from '../../kube/recorder/comparison.js';
import { outcomesOf } from '../../model/checks.js';
import { keptReadyUntil } from '../../model/rules/expectations/keep-ready.js';
import { unsettledUntil } from '../../model/settling.js';
import { kubeletsSettleAt, replacementsSettleAt } from '../../model/workloads/replacements.js';
import { restsAt } from '../../model/workloads/rest.js';
import { RecordedFailure } from './conclude.js';
import { untilAtRest } from './end-state.js';
import type { ScenarioRuntime } from './runtime.js';

const LOOK_EVERY_MS = 50;
const WATCH_BACK_MS = 60_000;

/** Watches for as long as the rule asks, which shortens as pods go. */
export async function untilSettled(
  runtime: ScenarioRuntime,
  signal: AbortSignal,
  endOf = unsettledUntil,
): Promise<void> {
  const { timeline } = runtime;
  for (let [until, revision, costMs] = [-Infinity, -1, 0]; ;) {
    const began = (timeline.now = runtime.now());
    if (revision !== timeline.revision || until <= began) {
      [until, revision] = [endOf(timeline), timeline.revision];
      costMs = runtime.now() - began;
    }
    if (until <= began) return;
    // Working that out takes longer with more pods. Spacing it in step keeps its share of the time fixed.
    await sleep(Math.min(until - began, Math.max(LOOK_EVERY_MS, 20 * costMs)), signal);
  }
}

/** Waits until every workload is whole, or can get no further. */
export function untilWorkloadsRest(runtime: ScenarioRuntime): Promise<void> {
  return untilSettled(runtime, runtime.signal, restsAt);
}

/** Settles, checks the end, then has a fresh read confirm what the watch says is left. */
export async function settleAndConfirm(
  runtime: ScenarioRuntime,
  signal: AbortSignal,
  checkEnd?: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const { recorder, recording, timeline } = runtime;
  recording.record({ type: 'settling' });
  await untilSettled(runtime, signal, () => Math.max(unsettledUntil(timeline), kubeletsSettleAt(timeline)));
  await checkEnd?.(signal).catch((error: unknown) => {
    if (!(error instanceof RecordedFailure)) throw error;
  });
  recording.record({ type: 'cutoff' });
  await untilSettled(runtime, signal, () =>
    Math.max(unsettledUntil(timeline), replacementsSettleAt(timeline), keptReadyUntil(timeline)),
  );
  await waitOutBacklog(runtime, signal);
  if (timeline.start.trial) await untilAtRest(runtime, signal);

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
  await confirm(runtime, signal);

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

/** A pod that is overdue may be waiting behind other people's pods, even before the first of those is seen to go. */
async function waitOutBacklog(runtime: ScenarioRuntime, signal: AbortSignal): Promise<void> {
  const { recorder, recording, timeline } = runtime;
  const overdue = outcomesOf(timeline).filter(
    ({ kind, evictedAt }) => kind === 'never' || (kind === 'late' && evictedAt === undefined),
  );
  if (!recorder.backlog || overdue.length === 0) return;
  const { backlog } = recorder;
  const showsBy = now() + (await backlog.mayStayUnseenMs(signal));
  await runtime.until(
    () => overdue.every(({ pod }) => pod.deletedAt !== undefined && pod.deletedByUsAt === undefined),
    () => Math.min(timeline.timeoutAt, recording.timeOf(Math.max(showsBy, backlog.overAt))),
    signal,
  );
  await untilSettled(runtime, signal);
}

/** A watch can go dead without closing, so both must show all that a fresh read finds. */
async function confirm(runtime: ScenarioRuntime, signal: AbortSignal): Promise<void> {
  const { api, recorder, recording, namespaces, timeline } = runtime;
  const [asked, names] = [now(), [...timeline.nodes.keys()]];
  const readNode = (name: string) => api.get<Node>(nodePath(name), { signal }).catch(ignoring(404));
  const [pods] = await Promise.all([
    comparePods(recorder, recording, {
      read: () => recorder.readPods(namespaces, { signal }),
      wait: (comparison) => runtime.untilSeen('pods', () => comparison.agrees, asked, signal),
    }),
    compareNodes(recorder, recording, {
      names,
      read: async () => (await Promise.all(names.map(readNode))).flatMap((node) => node ?? []),
      wait: (comparison) => runtime.untilSeen('nodes', () => comparison.agrees, asked, signal),
    }),
  ]);
  const uids = pods.filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.uid);
  if (uids.length > 0) recording.record({ type: 'confirm', uids });
}
