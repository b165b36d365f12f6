import { type PodLife, tolerationsOf } from '../../model/history/lives.js';
import { formatTaint, parseTaint } from '../../model/kubernetes/taint.js';
import { firstMatch, formatToleration, type Toleration } from '../../model/kubernetes/toleration.js';
import { listPods } from '../../model/workloads/pod-state.js';
import { rolloutsOf } from '../../model/workloads/reaction.js';
import { InputError } from '../../support/input-error.js';
import { readTolerations, scaled, type TolerationSpec } from '../pod-spec.js';
import { hold, type State } from './hold.js';
import { noPod } from './objections.js';
import { livePodsOf, type Subject } from './subject.js';
import { reactedAt, readTiming, type Timing } from './timing.js';

type Given = TolerationSpec | TolerationSpec[];

/** By any toleration that matches, with any limit. */
export function tolerate(subject: Subject, typed: string[], timing?: Timing): Promise<void> {
  const taints = typed.map((text) => parseTaint(text));
  if (taints.length === 0) throw new InputError('tolerate() needs at least one taint.');
  const missingFrom = (pod: PodLife) => taints.filter((taint) => !firstMatch(tolerationsOf(pod), taint));
  const describe = (pod: PodLife) => {
    const { kind, name } = subject.runtime.timeline.workloads.of(pod);
    const who = pod.owner ? `${kind} ${name} (pod ${pod.name})` : `pod ${pod.name}`;
    return `${who} lacks ${missingFrom(pod).map(formatTaint).join(', ')}`;
  };
  return holdOfEveryPod(subject, timing, {
    check: 'tolerate',
    expected: `to tolerate ${taints.map(formatTaint).join(', ')} in every pod`,
    fits: (pod) => missingFrom(pod).length === 0,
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

/** The time scale changes the seconds that the scenario wrote, and not those that Kubernetes adds. */
function hasSecondsOf({ runtime }: Subject, wanted: Toleration, { tolerationSeconds }: Toleration): boolean {
  return [wanted, scaled(wanted, runtime.timeScale)].some((one) => one.tolerationSeconds === tolerationSeconds);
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
  const describe = (pod: PodLife) => {
    const keys = new Set(wanted.filter((one) => !holds(one, tolerationsOf(pod))).map(({ key }) => key ?? ''));
    const related = tolerationsOf(pod).filter(({ key }) => !key || keys.has(key));
    return `has ${related.map(formatToleration).join(', ') || `no toleration of ${[...keys].join(' or ') || 'every key'}`}`;
  };
  return holdOfEveryPod(subject, timing, {
    check,
    expected: `${expected} ${wanted.map(formatToleration).join(', ')}`,
    fits: (pod) => wanted.every((one) => holds(one, tolerationsOf(pod))),
    describe: (pods) => listPods(pods, describe),
  });
}

interface PodTest extends Pick<State, 'check' | 'expected'> {
  fits: (pod: PodLife) => boolean;
  describe: (unfit: PodLife[]) => string;
}

/** A pod's tolerations are what they are, so there is something to wait for only in a rollout, or where it is asked. */
function holdOfEveryPod(subject: Subject, given: Timing | string | undefined, test: PodTest): Promise<void> {
  const { check, expected, fits, describe } = test;
  const timing = readTiming(check, given);
  const isRolledOut = rolloutsOf(subject.lives(), subject.runtime.timeline).length > 0;
  const objection = () => {
    const pods = livePodsOf(subject);
    if (pods.length === 0) return { ...noPod(subject), pods: undefined };
    const unfit = pods.filter((pod) => !fits(pod));
    if (unfit.length === 0) return undefined;
    return { final: !isRolledOut && timing.within === undefined, observed: () => describe(unfit) };
  };
  const confirmedAt = isRolledOut ? () => reactedAt(subject) : undefined;
  return hold(subject, { check, expected, objection, confirmedAt }, timing);
}
