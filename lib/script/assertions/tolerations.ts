import { type PodLife, tolerationsOf } from '../../model/history/lives.js';
import { selectsNode } from '../../model/kubernetes/placement.js';
import { formatTaint, parseTaint } from '../../model/kubernetes/taint.js';
import { firstMatch, formatToleration, type Toleration } from '../../model/kubernetes/toleration.js';
import { listPods } from '../../model/workloads/pod-state.js';
import { rolloutsOf } from '../../model/workloads/reaction.js';
import { InputError } from '../../support/input-error.js';
import { readTolerations, type TolerationSpec } from '../../install/idle-pod.js';
import { hold, type State } from './hold.js';
import { noPod } from './objections.js';
import { livePodsOf, type Subject } from './subject.js';
import { reactedAt, readTiming, type Timing } from './timing.js';

type Given = TolerationSpec | TolerationSpec[];

/** By any toleration that matches, with any limit. */
export function tolerate(subject: Subject, typed: string[], timing?: Timing): Promise<void> {
  const taints = typed.map((text) => parseTaint(text));
  if (taints.length === 0) throw new InputError('tolerate() needs at least one taint.');
  const missingFrom = (list: Toleration[]) => taints.filter((taint) => !firstMatch(list, taint));
  const lacks = (list: Toleration[]) => `lacks ${missingFrom(list).map(formatTaint).join(', ')}`;
  const describe = (pod: PodLife) => {
    const { kind, name } = subject.runtime.timeline.workloads.of(pod);
    const who = pod.owner ? `${kind} ${name} (pod ${pod.name})` : `pod ${pod.name}`;
    return `${who} ${lacks(tolerationsOf(pod))}`;
  };
  return holdOfEveryPod(subject, timing, {
    check: 'tolerate',
    expected: `to tolerate ${taints.map(formatTaint).join(', ')} in every pod`,
    fits: (list) => missingFrom(list).length === 0,
    describeTemplate: lacks,
    describe: (pods) => pods.map(describe).join('; '),
  });
}

/** Every pod has exactly these: the same key, value, effect and seconds. One with no seconds must have no limit. */
export function haveToleration(subject: Subject, given: Given, timing?: Timing | string): Promise<void> {
  const isSame = (wanted: Toleration, found: Toleration) =>
    fieldsOf(found) === fieldsOf(wanted) && hasSecondsOf(subject, wanted, found);
  return holdOfEach(subject, 'haveToleration', 'to have the toleration', given, timing, (wanted, list) =>
    list.some((found) => isSame(wanted, found)),
  );
}

/** No pod has one of this key. A value, an effect or seconds narrow that, where they are given. */
export function lackToleration(subject: Subject, given: Given, timing?: Timing | string): Promise<void> {
  const isMeant = (wanted: Toleration, found: Toleration) =>
    (found.key ?? '') === (wanted.key ?? '') &&
    (!wanted.value || !found.value || found.value === wanted.value) &&
    (!wanted.effect || !found.effect || found.effect === wanted.effect) &&
    (wanted.tolerationSeconds === undefined || hasSecondsOf(subject, wanted, found));
  return holdOfEach(subject, 'lackToleration', 'to have no toleration', given, timing, (wanted, list) =>
    list.every((found) => !isMeant(wanted, found)),
  );
}

function fieldsOf({ key, value, effect }: Toleration): string {
  return [key, value, effect].join('\n');
}

/** The time scale changes the seconds that the scenario wrote, and not always those that Kubernetes or an operator adds. */
function hasSecondsOf({ runtime }: Subject, wanted: Toleration, { tolerationSeconds }: Toleration): boolean {
  return [wanted, runtime.timeScale.toleration(wanted)].some((one) => one.tolerationSeconds === tolerationSeconds);
}

function holdOfEach(
  subject: Subject,
  check: string,
  expected: string,
  given: Given,
  timing: Timing | string | undefined,
  holds: (wanted: Toleration, list: Toleration[]) => boolean,
): Promise<void> {
  const wanted = readTolerations([given].flat());
  if (wanted.length === 0) throw new InputError(`${check}() needs at least one toleration.`);
  const describe = (list: Toleration[]) => {
    const keys = new Set(wanted.filter((one) => !holds(one, list)).map(({ key }) => key ?? ''));
    const related = list.filter(({ key }) => !key || keys.has(key));
    return `has ${related.map(formatToleration).join(', ') || `no toleration of ${[...keys].join(' or ') || 'every key'}`}`;
  };
  return holdOfEveryPod(subject, timing, {
    check,
    expected: `${expected} ${wanted.map(formatToleration).join(', ')}`,
    fits: (list) => wanted.every((one) => holds(one, list)),
    describe: (pods) => listPods(pods, (pod) => describe(tolerationsOf(pod))),
    describeTemplate: describe,
  });
}

interface PodTest extends Pick<State, 'check' | 'expected'> {
  fits: (tolerations: Toleration[]) => boolean;
  describe: (unfit: PodLife[]) => string;
  describeTemplate: (tolerations: Toleration[]) => string;
}

/**
 * A pod's tolerations are what they are, so there is something to wait for only in a rollout, under an operator, or
 * where it is asked.
 */
function holdOfEveryPod(subject: Subject, given: Timing | string | undefined, test: PodTest): Promise<void> {
  const { check, expected, fits, describe, describeTemplate } = test;
  const { runtime } = subject;
  const timing = readTiming(check, given);
  const mayChange = runtime.hasOperatorPods || rolloutsOf(subject.lives(), runtime.timeline).length > 0;
  const objection = () => {
    const pods = livePodsOf(subject);
    const unfit = pods.filter((pod) => !fits(tolerationsOf(pod)));
    const templates = podlessDaemonSetsOf(subject).filter(({ tolerations }) => !fits(tolerations));
    if (unfit.length + templates.length === 0)
      return pods.length === 0 ? { ...noPod(subject), pods: undefined } : undefined;
    const observed = () => [
      ...(unfit.length > 0 ? [describe(unfit)] : []),
      ...templates.map(
        ({ name, tolerations }) => `DaemonSet ${name}, which has no pod, ${describeTemplate(tolerations)}`,
      ),
    ];
    return { final: !mayChange && timing.within === undefined, observed: () => observed().join('; ') };
  };
  const confirmedAt = mayChange ? () => reactedAt(subject) : undefined;
  return hold(subject, { check, expected, objection, confirmedAt }, timing);
}

/** A DaemonSet that lacks a toleration has no Pending pod to show it, so of an operator's the template is read. */
function podlessDaemonSetsOf(subject: Subject): { name: string; tolerations: Toleration[] }[] {
  const { timeline, hasOperatorPods } = subject.runtime;
  if (!hasOperatorPods) return [];
  const selected = new Set(subject.lives());
  return timeline.workloads.all.flatMap(({ kind, name, namespace, pods, specs }) => {
    const { template, gone } = specs.at(-1) ?? {};
    if ((subject.namespace ?? namespace) !== namespace) return [];
    if (!template || gone || pods.some(({ deletedAt }) => deletedAt === undefined)) return [];
    const isMeant =
      subject.type === 'namespace' || subject.workload === `${kind}/${name}` || pods.some((pod) => selected.has(pod));
    const wantsPods = [...timeline.nodes.values()].some((node) => selectsNode(template, node));
    return isMeant && wantsPods ? { name, tolerations: template.tolerations } : [];
  });
}
