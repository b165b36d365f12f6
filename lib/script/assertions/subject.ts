import type { AssertionEntry } from '../../model/history/entry.js';
import { hasEnded, labelOf, type PodLife, type WorkloadLife } from '../../model/history/lives.js';
import { availabilityOf } from '../../model/workloads/availability.js';
import { withoutCompleted } from '../../model/workloads/completed.js';
import type { PodSelection } from '../../model/history/pod-selection.js';
import { shownName } from '../../model/history/namespace-index.js';
import type { Context } from '../context.js';
import { TestPod } from '../verbs/pod.js';
import { isDisruption } from '../runtime/is-disruption.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';
import { Selection } from '../verbs/selection.js';
import { Workload } from '../verbs/workload.js';

/** The pods that an expectation is about. */
export interface Subject {
  runtime: ScenarioRuntime;
  /** `pod` is one pod, by UID. The others can get new pods. */
  type: 'pod' | 'workload' | 'selection' | 'namespace';
  /** For people: `Deployment web`. */
  label: string;
  /** The workload that it is, or is a part of, as `Kind/name`. */
  workload?: string;
  /** That workload's namespace in the cluster, or the one namespace that it is. */
  namespace?: string;
  /** What a selection selects. */
  selection?: PodSelection;
  /** Every pod that it has had. */
  lives: () => PodLife[];
  /** How many running pods it wants. Null where that is not known. */
  wanted: () => number | null;
  /** The workloads that it leaves out. */
  except?: ReadonlySet<WorkloadLife>;
}

/** With `t` itself, it is everything in the scenario's namespaces. */
export function subjectOf(object: TestPod | Workload | Selection | Context): Subject {
  const { runtime } = object;
  const { timeline } = runtime;
  if (object instanceof TestPod) {
    const { life } = object;
    const { kind, name } = timeline.workloads.of(life);
    const pod = { label: `pod ${labelOf(life)}`, workload: `${kind}/${name}`, lives: () => [life], wanted: () => 1 };
    return { runtime, type: 'pod', namespace: life.namespace, ...pod };
  }
  if (object instanceof Workload) return Object.assign(recorded(runtime, object), { lives: () => object.lives });
  if (object instanceof Selection) {
    const { title: label, selection } = object;
    const { namespace, ...narrower } = selection;
    const isWhole = namespace !== undefined && Object.keys(narrower).length === 0;
    return {
      runtime,
      label,
      ...(isWhole ? { type: 'namespace', namespace } : { type: 'selection', selection }),
      lives: () => object.lives,
      wanted: () => null,
    };
  }
  const lives = () => withoutCompleted([...timeline.pods.values()]);
  return { runtime, type: 'namespace', label: 'the namespace', lives, wanted: () => null };
}

/** Whichever pod of a StatefulSet has this name. */
export function memberOf(set: Subject, name: string): Subject {
  return { ...set, label: `pod ${name}`, lives: () => set.lives().filter((pod) => pod.name === name), wanted: () => 1 };
}

/** The same without the workloads of these pods. */
export function withoutWorkloadsOf(subject: Subject, pods: readonly PodLife[]): Subject {
  const { workloads } = subject.runtime.timeline;
  const except = new Set(pods.map((pod) => workloads.of(pod)));
  return { ...subject, except, lives: () => subject.lives().filter((pod) => !except.has(workloads.of(pod))) };
}

export function hasParts({ type }: Subject): boolean {
  return type === 'namespace' || type === 'selection';
}

/** Of the namespace or a selection, each workload and bare pod that wants a pod or has one. Of anything else, itself. */
export function partsOf(subject: Subject): Subject[] {
  if (!hasParts(subject)) return [subject];
  const { runtime, type, selection } = subject;
  const selected = new Set(subject.lives());
  const isLoose = ({ kind, pods }: WorkloadLife) => runtime.hasOperatorPods && kind === 'Pod' && !pods[0]?.ours;
  const isWhole = (workload: WorkloadLife) =>
    !isLoose(workload) &&
    (type === 'namespace' ||
      (!selection?.pod && workload.pods.length > 0 && workload.pods.every((pod) => selected.has(pod))));
  const all = runtime.timeline.workloads.all.filter(
    (workload) => !subject.except?.has(workload) && (subject.namespace ?? workload.namespace) === workload.namespace,
  );
  // These are some of a workload's pods, or an operator's pods with no owner. Nothing says how many there should be.
  const rest = all.flatMap((one) => (isWhole(one) ? [] : one.pods.filter((pod) => selected.has(pod))));
  const label = type === 'namespace' ? "the operator's pods" : '';
  return [
    ...all.filter(isWhole).map((workload) => recorded(runtime, workload)),
    { runtime, type: 'workload' as const, label, lives: () => rest, wanted: () => keptByOperator(runtime, rest) },
  ].filter((part) => (part.wanted() ?? activePodsOf(part).length) > 0);
}

function recorded(runtime: ScenarioRuntime, one: Pick<WorkloadLife, 'kind' | 'name' | 'namespace'>): Subject {
  const [{ timeline }, { kind, name }] = [runtime, one];
  // An operator may have yet to make it, so its namespace is asked for each time.
  const find = () => timeline.workloads.named(`${kind}/${name}`, one.namespace);
  return {
    runtime,
    type: kind === 'Pod' ? 'pod' : 'workload',
    label: `${kind === 'Pod' ? 'pod' : kind} ${shownName(find() ?? one)}`,
    workload: `${kind}/${name}`,
    get namespace() {
      return one.namespace;
    },
    lives: () => find()?.pods ?? [],
    wanted() {
      const workload = find();
      return workload ? (availabilityOf(workload, timeline).wanted ?? keptByOperator(runtime, workload.pods)) : null;
    },
  };
}

/** Its pods that are not being deleted. */
export function livePodsOf(subject: Subject): PodLife[] {
  return subject.lives().filter(({ deletedAt }) => deletedAt === undefined);
}

/** The same, without those whose containers have ended for good. */
export function activePodsOf(subject: Subject): PodLife[] {
  return livePodsOf(subject).filter((pod) => !hasEnded(pod));
}

/** The fields that every assertion about it has. */
export function aboutSubject({
  runtime,
  label,
  workload,
  namespace,
}: Subject): Pick<AssertionEntry, 'subject' | 'about'> {
  return { subject: label, about: { workload, ...runtime.unlessOwn(workload && namespace) } };
}

/**
 * How many of these pods there should be, where no workload says so: as many as there were at the first disruption
 * since the scenario last changed an object. Otherwise a pod that the operator fails to replace would not be missed.
 */
function keptByOperator({ timeline, hasOperatorPods }: ScenarioRuntime, pods: readonly PodLife[]): number | null {
  if (!hasOperatorPods) return null;
  const { actionEntries } = timeline;
  const since = actionEntries.findLastIndex(({ verb }) => verb === 'update' || verb === 'remove');
  const first = actionEntries.slice(since + 1).find((action) => isDisruption(action) || action.verb === 'delete');
  if (!first) return null;
  const wasThere = (pod: PodLife) => pod.created.to <= first.at && (pod.deletedAt ?? Infinity) > first.at;
  return pods.filter((pod) => wasThere(pod) && (pod.phaseWhenDeleted ?? pod.phase) !== 'Succeeded').length || null;
}
