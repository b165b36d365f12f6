import { resolve } from 'node:path';
import { checkPermissions, missingPermissions, ROLES } from '../../cluster/existing/permissions.js';
import { HistoryFile } from '../../history/history-file.js';
import { type Result, resultOf } from '../../history/results.js';
import type { Api } from '../../kube/client/api.js';
import { now, sleep } from '../../support/clock.js';
import { type Pod, PODS, podsPath } from '../../kube/objects.js';
import { ControllerRestarts } from '../../kube/recorder/controller-restarts.js';
import { CrossCheck } from '../../kube/recorder/cross-check.js';
import { OtherNamespaces } from '../../kube/recorder/other-namespaces.js';
import { Recorder } from '../../kube/recorder/recorder.js';
import { Doubted, Recording } from '../../kube/recorder/recording.js';
import { following } from '../../support/signals.js';
import type { VendorClaims } from '../../model/claims.js';
import { describeUnread } from '../../model/kubernetes/device.js';
import { HISTORY_FORMAT } from '../../model/history/entry.js';
import type { RecordedOperator } from '../../model/history/operators.js';
import { outcomesOf } from '../../model/checks.js';
import { judge } from '../../model/judge.js';
import { dueWindowsCloseAt } from '../../model/settling.js';
import { DRAIN_PODS_PER_SECOND } from '../../model/rules/deadlines/backlog.js';
import { partsOf } from '../../model/rules/deadlines/combined.js';
import { counted } from '../../report/wording.js';
import { HistoryNames } from '../../run/output-folder.js';
import type { Session } from '../../run/session.js';

export interface WatchSettings {
  namespace?: string;
  lengthMs: number;
  lagBudgetMs: number;
  replay: string;
  claims?: VendorClaims;
  /** Those of the settings. They are taken to run in the cluster. */
  operators?: readonly RecordedOperator[];
}

/** How long the controller's own watches may take to come back after ours have. Its back-off is 30 s, with jitter. */
const BLIND_MS = 60_000;
/** The longest that it watches on for the pods that were due when the time was up. */
const OVERTIME_MS = 30_000;

/**
 * Records and judges whatever happens, reading only. An upgrade restarts API servers, so a gap does not end the
 * watch: it ends one history, as inconclusive, and the next begins from a fresh list.
 */
export async function watchCluster(
  api: Api,
  settings: WatchSettings,
  session: Session,
  onResult: (result: Result) => void,
): Promise<void> {
  const toWatch = (...resources: string[]) => ROLES['evictest-watch'].map((rule) => ({ ...rule, resources }));
  await checkPermissions(api, toWatch('nodes', 'pods'), settings.namespace);
  const readsAllPods = !settings.namespace || (await missingPermissions(api, toWatch('pods'))).length === 0;
  await api.measureLink();
  if (api.link.description) session.say(api.link.description);
  const [endAt, names] = [now() + settings.lengthMs, new HistoryNames()];
  for (let part = 1, again = true, afterOutage = false; again && now() < endAt && !session.signal.aborted; part += 1) {
    const id = part === 1 ? 'watch' : `watch-${part}`;
    const history = names.next(id);
    const { recording, onlyOurLinkFailed } = await watchOnce(api, settings, session, {
      id,
      path: resolve(session.folder, history),
      endAt,
      afterOutage,
      readsAllPods,
    });
    afterOutage = !onlyOurLinkFailed;
    const { timeline, unreliable } = recording;
    onResult(resultOf(timeline.start, judge(timeline), timeline.now, history));
    again = unreliable.aborted;
    if (again && !(unreliable.reason instanceof Doubted)) throw unreliable.reason;
  }
}

async function watchOnce(
  api: Api,
  settings: WatchSettings,
  session: Session,
  part: { id: string; path: string; endAt: number; afterOutage: boolean; readsAllPods: boolean },
): Promise<{ recording: Recording; onlyOurLinkFailed: boolean }> {
  const { namespace, lagBudgetMs, replay, operators = [] } = settings;
  const path = namespace ? podsPath(namespace) : PODS;
  const pods = await api.list<Pod>(path, {}, { signal: session.signal, patienceMs: Math.max(0, part.endAt - now()) });
  const recording = new Recording(
    {
      type: 'start',
      format: HISTORY_FORMAT,
      id: part.id,
      title: `whatever happened in ${namespace ? `namespace ${namespace}` : 'the cluster'}`,
      mode: 'watch',
      cluster: 'existing',
      kubernetes: api.version,
      startedAt: new Date().toISOString(),
      lagBudgetMs,
      timeoutMs: part.endAt - now(),
      provokes: [],
      ...settings.claims,
      ...(operators.length > 0 && { operators: operators.map(({ name, evicts }) => ({ name, evicts })) }),
      replay,
      // Draining a real node makes all its pods due at once.
      drainPodsPerSecond: DRAIN_PODS_PER_SECOND.throttled,
      ...(api.link.roundTripMs > 0 && { roundTripMs: api.link.roundTripMs }),
    },
    new HistoryFile(part.path),
  );
  const recorder = new Recorder(api, namespace);
  const stop = following(session.signal, recording.unreliable, recorder.stopped);
  const crossCheck = new CrossCheck(api, recorder, recording, path);
  const others = namespace ? new OtherNamespaces(api, recorder, recording, namespace) : undefined;
  const ticker = setInterval(
    () => session.status(describe(recording, part.endAt)),
    session.progress.isLive ? 1000 : 30_000,
  );
  const recordBlindness = () =>
    part.afterOutage && !recording.timeline.end && recording.record({ type: 'stall', source: 'api', from: 0 });
  const unlessStopped = (error: unknown) => {
    if (!stop.signal.aborted) throw error;
  };
  const blind = setTimeout(recordBlindness, BLIND_MS);
  try {
    if (part.readsAllPods) await others?.follow();
    await recorder.start(pods.resourceVersion, () => {
      recorder.attach(recording, namespace ? { namespaces: [namespace] } : {});
      for (const pod of pods.items) recording.sawPod(pod, false, true);
    });
    await recorder.watchDevices();
    session.say(`Watching ${pods.items.length} pods and ${recorder.nodes.size} nodes of Kubernetes ${api.version}`);
    const { unread, areJudged, all } = recording.timeline.devices;
    if (unread.length > 0) session.say(describeUnread(unread));
    if (areJudged) session.say(`Also judging the taints of ${counted(all.size, 'device')}.`);
    for (const { name } of operators.filter(({ evicts }) => evicts.length > 0))
      session.say(`Also judging the timers of operator ${name}, which must be running in this cluster.`);
    const unseen = await new ControllerRestarts(api, recorder, recording).start(stop.signal).catch(unlessStopped);
    if (unseen) {
      session.say(unseen);
      recording.record({ type: 'note', text: unseen });
    }
    await crossCheck.repeatUntil(part.endAt, stop.signal);
    await untilDuePodsAreDecided(recording, stop.signal).catch(() => undefined);
    await others?.untilDecided(stop.signal).catch(unlessStopped);
    if (recording.now() < BLIND_MS) recordBlindness();
    if (!recording.unreliable.aborted) await confirmOverdue(recording, recorder, crossCheck);
    others?.recordDoubts();
    if (recorder.stopped.aborted) throw recorder.stopped.reason;
    recording.record({ type: 'end', outcome: 'completed' });
    const stillBlind = part.afterOutage && recording.now() < BLIND_MS;
    return { recording, onlyOurLinkFailed: crossCheck.foundGap && recorder.outages === 0 && !stillBlind };
  } finally {
    clearInterval(ticker);
    clearTimeout(blind);
    stop.abort();
    recorder.stop();
    recording.close();
  }
}

async function untilDuePodsAreDecided(recording: Recording, signal: AbortSignal): Promise<void> {
  const { timeline } = recording;
  recording.record({ type: 'settling' });
  const latest = recording.record({ type: 'cutoff' }) + OVERTIME_MS;
  while ((timeline.now = recording.now()) <= Math.min(latest, dueWindowsCloseAt(timeline))) await sleep(250, signal);
}

async function confirmOverdue(recording: Recording, recorder: Recorder, crossCheck: CrossCheck): Promise<void> {
  if (!recorder.isLive) recording.doubt('gap', now(), 'a watch was down when the time was up');
  const overdue = new Set(
    outcomesOf(recording.timeline)
      .flatMap(partsOf)
      .filter(({ kind }) => kind === 'never')
      .map(({ pod }) => pod.uid),
  );
  const pods = await crossCheck.atEnd();
  if (!pods || overdue.size === 0) return;
  const uids = pods
    .filter(({ metadata }) => overdue.has(metadata.uid) && !metadata.deletionTimestamp)
    .map(({ metadata }) => metadata.uid);
  recording.record({ type: 'confirm', uids });
}

function describe({ timeline }: Recording, endAt: number): string {
  const deleted = [...timeline.pods.values()].filter(({ deletedAt = 0 }) => deletedAt > 0).length;
  const taints = [...timeline.nodes.values(), ...timeline.devices.all.values()]
    .flatMap(({ taintIntervals }) => taintIntervals)
    .filter(({ arrived }) => arrived.to > 0).length;
  return `Seen so far: ${taints} taints, ${deleted} deletions. ${Math.max(0, Math.round((endAt - now()) / 1000))} s left.`;
}
