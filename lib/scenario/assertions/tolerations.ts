import { type PodLife, tolerationsOf } from '../../model/history/lives.js';
import { formatTaint, parseTaint } from '../../model/kubernetes/taint.js';
import { firstMatch, formatToleration, type Toleration } from '../../model/kubernetes/toleration.js';
import { listPods } from '../../model/workloads/pod-state.js';
import { InputError } from '../../support/input-error.js';
import { readTolerations, scaled, type TolerationSpec } from '../pod-spec.js';
import { conclude } from './conclude.js';
import { hold } from './hold.js';
import { noPod } from './objections.js';
import { aboutSubject, livePodsOf, type Subject } from './subject.js';
import { readTiming, type Timing } from './timing.js';

type Given = TolerationSpec | TolerationSpec[];

/** By any toleration that matches, with any limit. */
export function tolerate(subject: Subject, ...typed: (string | string[])[]): Promise<void> {
  const { runtime } = subject;
  const [taints, pods] = [typed.flat().map((text) => parseTaint(text)), livePodsOf(subject)];
  if (taints.length === 0) throw new InputError('tolerate() needs at least one taint.');
  const lacking = pods.flatMap((pod) => {
    const missing = taints.filter((taint) => !firstMatch(tolerationsOf(pod), taint));
    const { kind, name } = runtime.timeline.workloads.of(pod);
    const who = pod.owner ? `${kind} ${name} (pod ${pod.name})` : `pod ${pod.name}`;
    return missing.length > 0 ? [`${who} lacks ${missing.map(formatTaint).join(', ')}`] : [];
  });
  conclude(runtime, {
    check: 'tolerate',
    passed: pods.length > 0 && lacking.length === 0,
    ...aboutSubject(subject),
    expected: `to tolerate ${taints.map(formatTaint).join(', ')} in every pod`,
    observed: pods.length === 0 ? 'it has no pod' : lacking.join('; ') || `all ${pods.length} do`,
  });
  return Promise.resolve();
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
  const objection = () => {
    const pods = livePodsOf(subject);
    if (pods.length === 0) return { ...noPod(subject), pods: undefined };
    const wrong = pods.filter((pod) => !wanted.every((one) => holds(one, tolerationsOf(pod))));
    return wrong.length === 0
      ? undefined
      : { final: subject.type === 'pod', observed: () => listPods(wrong, describe) };
  };
  const state = { check, expected: `${expected} ${wanted.map(formatToleration).join(', ')}`, objection };
  return hold(subject, state, readTiming(check, timing));
}
