import { finishesAtInstall } from '../../../input/hooks.js';
import { isObject, valueAt } from '../../../input/json.js';
import { isA, titleOf } from '../../../input/kinds.js';
import type { KubeObject } from '../../../input/objects.js';
import { podSpecOf } from '../../../input/pod-spec.js';
import { ignoring } from '../../../kube/client/api-error.js';
import { FINISHES_ANNOTATION } from '../../../kube/marks.js';
import { podsPath } from '../../../kube/objects.js';
import { isWorking, type PodLife } from '../../../model/history/lives.js';
import { describePod } from '../../../model/workloads/pod-state.js';
import { inWords } from '../../../support/duration.js';
import { InputError } from '../../../support/input-error.js';
import type { ScenarioRuntime } from '../../runtime/runtime.js';
import { hasRun, START_MS, untilWorkloadsStart } from '../../runtime/until-started.js';
import { TestPod, VANISH_MS } from '../pod.js';
import type { Workload } from '../workload.js';

/** For real containers that need not end at all. */
const OPTIONAL_END_MS = 15_000;

/** A Job or a Pod that the install runs to its end. */
export interface Task {
  made: Workload | TestPod;
  manifest: KubeObject;
  /** For people: `The hook Job migrate`. */
  title: string;
  /** The install fails if its containers fail. */
  mustSucceed: boolean;
}

/**
 * The manifest to send. A simulated kubelet ends the pods of a hook. A CronJob runs once and is suspended, because its
 * schedule would make the verdict depend on the time of day.
 */
export function toInstall(object: KubeObject): KubeObject {
  if (!finishesAtInstall(object)) return object;
  return isA(object, 'CronJob') ? withField(object, ['spec', 'suspend'], true) : markedToFinish(object);
}

export function markedToFinish(object: KubeObject): KubeObject {
  const template = isA(object, 'Pod') ? [] : ['spec', 'template'];
  return withField(object, [...template, 'metadata', 'annotations', FINISHES_ANNOTATION], 'true');
}

function withField<T>(object: T, [field = '', ...rest]: string[], value: unknown): T {
  const inner = rest.length > 0 ? withField(valueAt(object, [field]), rest, value) : value;
  return { ...(isObject(object) && object), [field]: inner } as T;
}

/**
 * Waits until these have ended, and deletes those that Kubernetes would delete immediately. Answers with the tasks that
 * are still Pending: the scenario's own taints keep them so, or the step said not to wait.
 */
export async function untilFinished(runtime: ScenarioRuntime, tasks: readonly Task[], waits: boolean): Promise<Task[]> {
  const starting = tasks.map(({ made, manifest }) => ({
    kind: manifest.kind,
    name: made.name,
    created:
      made instanceof TestPod ? withField(manifest, ['metadata', 'namespace'], made.life.namespace) : made.created,
    get lives() {
      return podsOf(made);
    },
  }));
  await untilWorkloadsStart(runtime, starting, -Infinity).catch((error: unknown) => {
    if (waits || !(error instanceof InputError)) throw error;
  });
  const pending = new Set(tasks.filter(({ made }) => !podsOf(made).some(hasRun)));
  const started = tasks.filter((task) => !pending.has(task));
  const [began, removals] = [runtime.now(), [] as Task['made'][]];
  for (const task of started)
    if (!(await untilEnded(runtime, task, began)) || valueAt(task.manifest, ['spec', 'ttlSecondsAfterFinished']) === 0)
      removals.push(task.made);
  await remove(runtime, removals);
  return [...pending];
}

/** Answers whether it has succeeded. */
async function untilEnded(runtime: ScenarioRuntime, task: Task, began: number): Promise<boolean> {
  const { made, manifest, title } = task;
  const { timeline, hasRealNodes } = runtime;
  const job = made instanceof TestPod ? undefined : made.created;
  const { parallelism = 1, completions = parallelism } = (job?.spec ?? {}) as Record<string, number | undefined>;
  const hasSucceeded = () => podsOf(made).filter(({ phase }) => phase === 'Succeeded').length >= completions;
  const hasFailed = () =>
    made instanceof TestPod
      ? made.phase === 'Failed' || made.deleted
      : !!timeline.workloads.named(`Job/${made.name}`, job?.metadata?.namespace)?.specs.at(-1)?.failed;
  // With --image, the containers are not the chart's own.
  const mustSucceed = task.mustSucceed && !runtime.confinement.replacesImages;
  const ms = hasRealNodes && !mustSucceed ? OPTIONAL_END_MS : START_MS;
  await runtime.until(() => hasSucceeded() || hasFailed(), runtime.allow(ms - (runtime.now() - began)));
  if (hasSucceeded()) return true;

  const last = podsOf(made).at(-1);
  const outcome = hasFailed() ? 'failed' : `did not finish in ${inWords(ms)}`;
  const cause = last ? `: pod ${last.name} ${describePod(last, timeline)}` : '';
  if (mustSucceed) throw new InputError(`${title} ${outcome}, so the install fails${cause}.`);
  runtime.note(`${title} ${outcome}${cause}. ${titleOf(manifest)} was deleted, and the steps went on.`);
  return false;
}

/** Deletes objects, and waits until their pods have gone. A disruption budget counts a pod until then. */
export async function remove(runtime: ScenarioRuntime, objects: readonly Task['made'][]): Promise<void> {
  await Promise.all(
    objects.map((made) =>
      (made instanceof TestPod ? removePod(runtime, made.life) : made.delete()).catch(ignoring(404, 409)),
    ),
  );
  const deadline = runtime.allow(VANISH_MS);
  for (const made of objects.filter((one) => one instanceof TestPod || podSpecOf(one.created)))
    await runtime.until(
      () => livesOf(made).every(({ goneAt, node }) => goneAt !== undefined || !isWorking(node)),
      deadline,
    );
}

/** It is a part of the install, and so is not recorded as a step that deletes a pod. */
function removePod(runtime: ScenarioRuntime, { name, namespace, uid, endedAt }: PodLife): Promise<unknown> {
  const send = () => runtime.api.delete(podsPath(namespace, name), { preconditions: { uid } }, runtime.writing);
  return runtime.act(
    endedAt ? { verb: 'remove', object: `Pod/${name}`, namespace } : { verb: 'delete', pod: name, uid },
    send,
  );
}

function livesOf(made: Task['made']): PodLife[] {
  return made instanceof TestPod ? [made.life] : made.lives;
}

/** A hook of both phases runs twice under one name. */
function podsOf(made: Task['made']): PodLife[] {
  return livesOf(made).filter(({ ownerUid }) => made instanceof TestPod || ownerUid === made.created.metadata?.uid);
}
