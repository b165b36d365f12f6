import type { PodLife } from '../../model/history/lives.js';
import { describePod, listPods } from '../../model/workloads/pod-state.js';
import { whyRefused } from '../../model/workloads/refusals.js';
import { nextDueAt } from '../../model/waits.js';
import { inSeconds } from '../../support/duration.js';
import type { Objection } from './hold.js';
import { activePodsOf, hasParts, livePodsOf, partsOf, type Subject } from './subject.js';

// What several states have against a subject, and the words for it.

/** Of the namespace or a selection, it must be true of each workload. */
export function everyPart(subject: Subject, ofPart: (part: Subject) => Objection | undefined): Objection | undefined {
  if (!hasParts(subject)) return ofPart(subject);
  const parts = partsOf(subject);
  if (parts.length === 0) return noPod(subject);
  const found = parts.flatMap((part) => {
    const objection = ofPart(part);
    return objection ? { ...objection, label: part.type === 'pod' || !part.label ? '' : `${part.label}: ` } : [];
  });
  if (found.length === 0) return undefined;
  return {
    final: found.some(({ final }) => final),
    observed: () => found.map(({ label, observed }) => `${label}${observed()}`).join('. '),
    pods: found.length === 1 ? found[0]?.pods : undefined,
  };
}

/** `needed` says whether a pod beyond the wanted number, such as one of a rollout, must be in the state too. */
export function enough(
  part: Subject,
  word: string,
  fits: (pod: PodLife) => boolean,
  needed: 'all' | 'wanted',
): Objection | undefined {
  const [pods, wanted] = [activePodsOf(part), part.wanted()];
  if (wanted === 0) return { observed: () => 'it wants no pod, so there is nothing to check' };
  const unfit = pods.filter((pod) => !fits(pod));
  const [count, least] = [pods.length - unfit.length, wanted ?? Math.max(1, pods.length)];
  if (count >= least && (needed === 'wanted' || unfit.length === 0)) return undefined;
  if (part.type === 'pod') return pods.length === 0 ? noPod(part) : { observed: () => describePods(part, unfit) };

  const lost = lastLost(part, least - pods.length);
  const figures = `${count} of ${least} wanted pods ${count === 1 ? 'is' : 'are'} ${word}`;
  return {
    observed: () => [figures, describeLack(part, unfit, lost)].filter(Boolean).join(': '),
    pods: unfit.length === 0 ? { lives: lost, outcome: 'stays' } : undefined,
  };
}

export function noPod(subject: Subject): Objection {
  const lost = lastLost(subject, 1);
  const final = subject.type === 'pod';
  return {
    final,
    observed: () => [final ? '' : 'it has no pod', describeLack(subject, [], lost)].filter(Boolean).join(': '),
    pods: { lives: lost, outcome: 'stays' },
  };
}

/** Where admission refuses the replacements, that is the cause, and not what became of the pods that they replace. */
function describeLack(subject: Subject, unfit: PodLife[], lost: PodLife[]): string {
  const { timeline } = subject.runtime;
  const workloads = new Set(subject.type === 'pod' ? [] : [...unfit, ...lost].map((pod) => timeline.workloads.of(pod)));
  const named = subject.type === 'workload' && timeline.workloads.named(subject.workload ?? '', subject.namespace);
  const refusal = [...workloads, ...(named ? [named] : [])].map((one) => whyRefused(one, timeline)).find(Boolean);
  return [refusal, describePods(subject, refusal ? unfit : [...unfit, ...lost])].filter(Boolean).join('; ');
}

/** The last few pods to have been deleted, or to have ended. */
function lastLost(subject: Subject, count: number): PodLife[] {
  const active = new Set(activePodsOf(subject));
  const lost = subject.lives().filter((pod) => !active.has(pod));
  return count > 0 ? lost.slice(-count) : [];
}

export function describePods({ runtime }: Subject, pods: readonly PodLife[]): string {
  return listPods(pods, (pod) => describePod(pod, runtime.timeline));
}

export function ofDuePods(subject: Subject, isDue: (pod: PodLife) => boolean): Objection | undefined {
  const due = livePodsOf(subject).filter(isDue);
  if (due.length === 0) return undefined;
  const when = (pod: PodLife) => `is due to be evicted at ${inSeconds(nextDueAt(pod, subject.runtime.timeline))}`;
  return { observed: () => listPods(due, when), pods: { lives: due, outcome: 'stays' } };
}
