import { formatTaint, type Taint } from '../../../model/kubernetes/taint.js';
import { blockingTaints, parseToleration } from '../../../model/kubernetes/toleration.js';
import type { TaintSource } from '../../../script/verbs/devices/checks.js';
import type { Step } from '../../../steps/schema.js';
import { KEYS, taintsOf } from '../controller/draft.js';
import { UNTOLERATED_KEY } from '../controller/moves.js';
import { oneOrAll } from '../draft.js';
import { MOST_MOVES, type Moves } from '../generate.js';
import * as common from '../moves.js';
import { maybe, MOST_PODS, type Move, NODES, type Taintable } from '../moves.js';
import type { Random } from '../random.js';
import type { Offer } from '../target.js';
import { DeviceDraft } from './draft.js';

type DeviceMove = Move<DeviceDraft>;

const MOST_TAINTS_BY_DRIVER = 4;
const [SUDDEN] = taintsOf([UNTOLERATED_KEY]) as [Taint];

export function deviceMoves(random: Random, offer: Offer): Moves<DeviceDraft> {
  const keys = KEYS.slice(0, random.pick([1, 2, 2, 3]));
  const sources = random.pick([['rule'], ['rule'], ['driver'], ['rule', 'driver']] as const);
  const faulty = offer.faults && random.chance(35);
  const taintable: Taintable<DeviceDraft> = { verb: 'taintDevice', taint, untaint };
  const faultsOnAll: Step[] = offer.faults ? [{ restart: 'controller' }, { cutWatch: 'devicetaintrules' }] : [];
  const feltByAll: DeviceMove = (draft) => draft.add(random.pick([{ touch: 'class' }, ...faultsOnAll]));
  return {
    draft: new DeviceDraft(random, keys, random.chance(80), sources),
    taintable,
    opening: [
      run,
      maybe(35, run, run, share),
      faulty && random.chance(45) ? faultOnDelete : maybe(faulty ? 50 : 95, taint),
      // A history with one of these waits for the cluster to be free, so they are rare.
      maybe(faulty ? 0 : 4, feltByAll),
    ],
    repertoire: [
      [4, taint],
      [1, common.pause],
      [3, run, 50],
      [3, share, 30],
      [5, untaint, 80],
      [2, common.retaint(taintable), 30],
      [2, common.nearDeadline, 25],
      [3, recreate, 30],
      [2, common.remove, 20],
      // A touched rule can hide the taint that a fault waits for, so those two are kept apart.
      [8, touch, faulty ? 0 : 60],
      [6, holdTaintWatch, faulty ? 50 : 0],
      [6, holdPodWatch, faulty ? 50 : 0],
    ],
    count: random.between(1, MOST_MOVES),
    mayRepeat: true,
    // A pod under both kinds of taint. It comes last, as no pod can start on a node whose taint it does not tolerate.
    ending: [maybe(12, NODES.taint)],
  };
}

const nextName = ({ pods }: DeviceDraft) => `p${pods.length + 1}`;
const someGrace = ({ random }: DeviceDraft) => (random.chance(60) ? 0 : undefined);

/** A rule is what a step means unless it says otherwise. */
function apply(draft: DeviceDraft, taint: Taint, device: string, by: TaintSource): void {
  if (by === 'driver' && (draft.device(device)?.taints.driver.length ?? 0) >= MOST_TAINTS_BY_DRIVER) return;
  draft.add({ taintDevice: formatTaint(taint), device, by: by === 'rule' ? undefined : by });
}

function removeTaint(draft: DeviceDraft, { key, effect }: Taint, device: string, by: TaintSource): void {
  const isOnBoth = draft.standing().filter((one) => one.device === device && one.taint.key === key).length > 1;
  draft.add({ taintDevice: `${key}:${effect}-`, device, by: isOnBoth ? by : undefined });
}

const run: DeviceMove = (draft) => {
  if (draft.pods.length >= MOST_PODS) return;
  const [devices, deviceTolerates] = [draft.someDevicesToClaim(), draft.someClaimTolerations()];
  const taints = draft.standing().flatMap(({ device, taint }) => (devices.includes(device) ? taint : []));
  const canBeAllocated =
    !devices.some((name) => draft.device(name)?.isClaimed) &&
    blockingTaints([deviceTolerates ?? []].flat().map(parseToleration), taints).length === 0;
  draft.add({
    run: nextName(draft),
    device: oneOrAll(devices),
    deviceTolerates,
    scheduled: (canBeAllocated && draft.random.chance(taints.length > 0 ? 30 : 8)) || undefined,
    tolerates: draft.random.chance(15) ? draft.somePodFields().tolerates : undefined,
    gracePeriodSeconds: someGrace(draft),
  });
};

const share: DeviceMove = (draft) => {
  const { pods, boundPods, devices } = draft;
  if (pods.length >= MOST_PODS || boundPods.length === 0) return;
  const claim = devices.claimOfPod.get(draft.somePod(boundPods).name)?.name;
  draft.add({ run: nextName(draft), claim, gracePeriodSeconds: someGrace(draft) });
};

const taint: DeviceMove = (draft) => apply(draft, draft.someDeviceTaint(), draft.someDevice(), draft.someSource());

function untaint(draft: DeviceDraft): (() => void) | undefined {
  if (draft.standing().length === 0) return undefined;
  const { taint, device, by } = draft.random.pick(draft.standing());
  removeTaint(draft, taint, device, by);
  return () => apply(draft, taint, device, draft.someSource());
}

const recreate: DeviceMove = (draft) => {
  if (draft.boundPods.length > 0) draft.add({ recreate: draft.somePod(draft.boundPods).name });
};

/** A write that should make no difference, and then a change by which a difference would show. */
const touch: DeviceMove = (draft) => {
  const { random } = draft;
  const rules = draft.standing().filter(({ by }) => by === 'rule');
  const kind = random.pick([
    ...(rules.length > 0 ? (['rule', 'rule'] as const) : []),
    'slice',
    'claim',
    'pod',
  ] as const);
  if (kind === 'rule') draft.add({ touch: kind, device: random.pick(rules).device });
  else if (kind === 'slice') draft.add({ touch: kind, device: draft.someDevice() });
  else draft.add({ touch: kind, pod: draft.somePod().name });
  if (random.chance(50)) {
    untaint(draft);
    return;
  }
  const next = random.chance(50) ? SUDDEN : draft.someDeviceTaint();
  apply(draft, next, draft.deviceOf(random.pick(draft.pods)), draft.someSource());
};

// A fault that never fires leaves its history inconclusive, so each comes with the step that sets it off.

const faultOnDelete: DeviceMove = (draft) => {
  const { random } = draft;
  const targets = draft.boundPods.filter((pod) => draft.isSurelyThere(pod) && draft.secondsOf(pod, SUDDEN) === 0);
  if (targets.length === 0) return;
  const pod = draft.somePod(targets);
  const [device, by] = [draft.deviceOf(pod), draft.someSource()];
  draft.add(draft.someFaultOnDelete(pod.name));
  apply(draft, SUDDEN, device, by);
  draft.add({ wait: 'fired' });
  if (random.chance(40)) return;

  // While that eviction is under way, its taint gives way to one that the next pod of that name tolerates for a time.
  const timed = taintsOf(draft.keys).filter((one) => ![0, Infinity].includes(draft.secondsOf(pod, one)));
  if (timed.length === 0) return;
  const next = random.pick(timed);
  draft.add({ taintDevice: [`${SUDDEN.key}:${SUDDEN.effect}-`, formatTaint(next)], device, by });
  draft.add({ recreate: pod.name });
  draft.add({ wait: 'released+500ms' });
  if (random.chance(70)) removeTaint(draft, next, device, by);
};

const holdTaintWatch: DeviceMove = (draft) => {
  const { random } = draft;
  // A taint that is there already would be no change.
  const sudden = draft.standing().find(({ taint }) => taint.key === SUDDEN.key);
  const old = draft.standing().length > 0 && random.chance(70) ? random.pick(draft.standing()) : sudden;
  const { device, by, taint } = old ?? {
    device: draft.deviceOf(draft.somePod()),
    by: draft.someSource(),
    taint: SUDDEN,
  };
  draft.add({ holdWatch: by === 'rule' ? 'rule' : 'slice', device, for: random.pick(['300ms', '1500ms']) });
  draft.add({ taintDevice: old ? `${taint.key}:${taint.effect}-` : formatTaint(taint), device, by });
  if (random.chance(70)) recreate(draft);
};

/** The controller does not yet know a pod, or that it has its claim, when the next change comes. */
const holdPodWatch: DeviceMove = (draft) => {
  const { random, boundPods } = draft;
  if (boundPods.length === 0) return;
  const { name } = draft.somePod(boundPods);
  const holdWatch = random.pick(['pod', 'pod', 'claim'] as const);
  if (holdWatch === 'pod' && random.chance(60)) draft.add({ delete: name, gracePeriodSeconds: 0 });
  draft.add({ holdWatch, pod: name, for: random.pick(['300ms', '1500ms']) });
  draft.add({ recreate: name });
  if (random.chance(50)) share(draft);
  random.pick([taint, taint, untaint])(draft);
};
