import type { KubeObject } from '../../manifest/objects.js';
import { podSpecOf } from '../../manifest/pod-spec.js';
import { parseDuration } from '../../support/duration.js';
import { InputError } from '../../support/input-error.js';
import {
  formatTaint,
  isRemoval,
  NOT_READY,
  parseTaint,
  parseTaintSelector,
  UNREACHABLE,
} from '../../model/kubernetes/taint.js';
import { parseToleration } from '../../model/kubernetes/toleration.js';
import { checkApplicable } from '../node.js';
import { edited } from '../pod.js';
import type { Needs } from '../scenario.js';
import { Forecast, type Planned } from './forecast.js';
import type { FaultVerb, Step, StepOf } from './schema.js';
import { at, eachAt, StepError } from './step-error.js';
import { aimsAtNode, type FaultStep, faultVerbOf, isFault, parseWait, taintsIn } from './values.js';

/** The objects that each `create` step stands for. */
export type Manifests = ReadonlyMap<Step, KubeObject[]>;

export interface Timing {
  timeScale: number;
  lagBudgetMs: number;
  timeoutMs: number;
}

const POD_NAME = /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/;
const CORDON = parseTaint('node.kubernetes.io/unschedulable:NoSchedule');

/** Walks through steps before they run: it refuses those that cannot work, and gathers what the rest need. */
export class StepValidator {
  readonly forecast: Forecast;
  readonly needs: Needs & { nodes: number } = { nodes: 1 };
  /** The NoExecute taints that the steps apply. */
  readonly taints = new Set<string>();
  readonly faults: { verb: FaultVerb; lengthMs: number; pod?: Planned }[] = [];
  #index = -1;

  constructor(
    private readonly timing: Timing,
    private readonly manifests: Manifests = new Map(),
  ) {
    this.forecast = new Forecast(timing.timeScale);
  }

  add(step: Step): void {
    this.#index += 1;
    at(['steps', this.#index], () => this.#apply(step));
    this.forecast.advanceTo(this.forecast.now);
  }

  #apply(step: Step): void {
    const { forecast, needs } = this;
    if ('create' in step)
      for (const object of this.manifests.get(step) ?? []) at(['create'], () => this.#create(step, object));
    else if ('run' in step) this.#run(step);
    else if ('delete' in step) at(['delete'], () => forecast.objects.find(step.delete)).leftAt ??= forecast.now;
    else if ('recreate' in step) this.#recreate(step);
    else if ('tolerate' in step) {
      const pod = this.#pod(step.pod);
      pod.tolerations = edited(pod.tolerations ?? [], eachAt('tolerate', step.tolerate, parseToleration));
    } else if ('rollOut' in step) {
      const workload = this.#pod(step.rollOut, 'rollOut');
      if (workload.kind === 'Pod')
        throw new StepError(['rollOut'], 'a bare pod has no template. Use tolerate or recreate.');
      Object.assign(workload, {
        tolerations: eachAt('tolerates', step.tolerates, parseToleration),
        bornAt: forecast.now,
      });
    } else if ('taint' in step) this.#changeTaints('taint', step.taint, step.node);
    else if ('untaint' in step) this.#changeTaints('untaint', step.untaint, step.node);
    else if ('cordon' in step) forecast.taint(this.#node(step.cordon), CORDON);
    else if ('uncordon' in step) forecast.lift(this.#node(step.uncordon), CORDON);
    else if ('failNode' in step) this.#setHealth(step.node, step.failNode === 'silent' ? UNREACHABLE : NOT_READY);
    else if ('recoverNode' in step) this.#setHealth(step.recoverNode);
    else if ('wait' in step) this.#wait(step);
    else if ('release' in step) at(['release'], () => this.#fault(step.release));
    else if ('waitForCall' in step) this.#aim(step);
    else if (isFault(step)) {
      const lengthMs = at(['for'], () => parseDuration(step.for ?? 0)) * this.timing.timeScale;
      this.faults.push({ verb: faultVerbOf(step), lengthMs, pod: this.#aim(step) });
    } else Object.assign(needs, { faults: true, alone: true });
  }

  #node(number = 1): number {
    this.needs.nodes = Math.max(this.needs.nodes, number);
    return number;
  }

  #pod(name: string | undefined, field = 'pod'): Planned {
    const found = at([field], () => this.forecast.objects.find(name));
    if (!found.tolerations) throw new StepError([field], `a ${found.kind} has no pods. Name a pod or a workload.`);
    return found;
  }

  #fault(verb?: FaultVerb) {
    const fault = this.faults.findLast((armed) => verb === undefined || armed.verb === verb);
    if (!fault) throw new InputError(`no earlier step is a ${verb ?? 'fault'}. Put that first.`);
    return fault;
  }

  #introduce(planned: Omit<Planned, 'bornAt' | 'step'>): void {
    const { objects, now } = this.forecast;
    const namesake = objects.namesakeOf(planned);
    if (namesake && namesake.leftAt === undefined) {
      const fix = planned.kind === 'Pod' ? 'Use recreate, or wait until it is evicted' : 'Delete it first';
      throw new InputError(`${planned.kind} ${planned.name} is still there from step ${namesake.step + 1}. ${fix}.`);
    }
    objects.add({ ...planned, written: planned.tolerations, bornAt: now, step: this.#index });
  }

  #create(step: StepOf<'create'>, object: KubeObject): void {
    const { kind, metadata } = object;
    const spec = podSpecOf(object);
    const nodes = [step.node ?? 1].flat().map((node) => this.#node(node));
    if (kind !== 'Pod') this.needs.workloads = true;
    this.#introduce({
      kind,
      name: metadata?.name ?? `${metadata?.generateName ?? ''}(${this.forecast.objects.all.length + 1})`,
      tolerations: spec && (spec.tolerations ?? []),
      nodes: kind === 'Pod' ? nodes.slice(0, 1) : nodes,
      scheduled: step.scheduled,
    });
  }

  #run({ run: name, node, tolerates, scheduled }: StepOf<'run'>): void {
    if (!POD_NAME.test(name))
      throw new StepError(
        ['run'],
        'this is not a pod\'s name. Use small letters, digits, "-" and "."; for a file, use create.',
      );
    if (/\.(ya?ml|json)$/.test(name)) throw new StepError(['run'], "run takes a pod's name. For a file, use create.");
    const tolerations = eachAt('tolerates', tolerates, parseToleration);
    at(['run'], () => this.#introduce({ kind: 'Pod', name, tolerations, nodes: [this.#node(node)], scheduled }));
  }

  #recreate({ recreate, node, tolerates }: StepOf<'recreate'>): void {
    const { forecast } = this;
    const old = this.#pod(recreate, 'recreate');
    if (old.kind !== 'Pod' && (node ?? tolerates) !== undefined)
      throw new StepError(
        [node ? 'node' : 'tolerates'],
        `a ${old.kind}'s new pods come from its template. Use rollOut.`,
      );
    if (old.kind !== 'Pod' && old.leftAt !== undefined)
      throw new StepError(['recreate'], `this ${old.kind} has been deleted. Use create.`);
    const written = tolerates === undefined ? old.written : eachAt('tolerates', tolerates, parseToleration);
    const nodes = node === undefined ? old.nodes : [this.#node(node)];
    forecast.objects.add({
      ...old,
      written,
      tolerations: written,
      nodes,
      bornAt: forecast.now,
      leftAt: undefined,
      step: this.#index,
    });
  }

  #changeTaints(verb: 'taint' | 'untaint', given: string | string[], number?: number): void {
    const [{ forecast }, node] = [this, this.#node(number)];
    const changes = eachAt(verb, given, (line) =>
      taintsIn(line).map((text) => {
        if (verb === 'untaint' || isRemoval(text)) {
          const selector = parseTaintSelector(text);
          forecast.checkPresent(node, selector);
          return { selector };
        }
        const taint = parseTaint(text);
        checkApplicable(taint);
        return { taint };
      }),
    ).flat();
    if (changes.length === 0) throw new StepError([verb], 'this list is empty. Name a taint.');
    for (const { selector } of changes) if (selector) forecast.lift(node, selector);
    const slots = new Set<string>();
    for (const taint of changes.flatMap((change) => change.taint ?? [])) {
      const slot = formatTaint({ key: taint.key, effect: taint.effect });
      if (slots.has(slot))
        throw new StepError([verb], `${slot} is here twice, and a node can have it once. Remove one.`);
      slots.add(slot);
      forecast.taint(node, taint);
      if (taint.effect === 'NoExecute') this.taints.add(formatTaint(taint));
    }
  }

  #setHealth(number: number | undefined, key?: string): void {
    const [{ forecast }, node] = [this, this.#node(number)];
    this.needs.nodeFailure = true;
    for (const other of [NOT_READY, UNREACHABLE]) if (other !== key) forecast.lift(node, { key: other });
    if (key) for (const effect of ['NoSchedule', 'NoExecute'] as const) forecast.taint(node, { key, effect });
  }

  #aim(step: FaultStep | StepOf<'waitForCall'>): Planned | undefined {
    this.needs.faults = true;
    const stray = aimsAtNode(step) ? 'pod' : 'node';
    if (step[stray] !== undefined)
      throw new StepError([stray], `this is aimed at a pod or at a node, not both. Remove "${stray}".`, 'key');
    if (!aimsAtNode(step)) return this.#pod(step.pod);
    this.#node(step.node);
    return undefined;
  }

  #wait(step: StepOf<'wait'>): void {
    const { forecast, timing } = this;
    const { moment, offsetMs } = at(['wait'], () => parseWait(step.wait));
    const [ofPod, ofFault] = [
      ['deadline', 'evicted', 'gone'].includes(moment),
      moment === 'fired' || moment === 'released',
    ];
    const stray = step.pod !== undefined && !ofPod ? 'pod' : step.fault && !ofFault ? 'fault' : undefined;
    if (stray) throw new StepError([stray], `this wait is not about a ${stray}. Remove "${stray}".`, 'key');

    let from = forecast.now;
    if (moment === 'budget') from += timing.lagBudgetMs;
    else if (ofPod) {
      const pod = this.#pod(step.pod);
      from = pod.leftAt ?? forecast.dueOf(pod).at;
      // A workload's pod, or one that the scheduler places, may be on any node.
      if (from === Infinity && (pod.kind !== 'Pod' || pod.scheduled)) from = forecast.now;
      if (from === Infinity)
        throw new StepError(
          ['wait'],
          `${pod.name} has no deadline at this step. Taint its node first, or wait for a duration.`,
        );
    } else if (ofFault) {
      const { verb, pod, lengthMs } = at(['wait'], () => this.#fault(step.fault));
      const firesAt = pod && verb !== 'holdWatch' ? (pod.leftAt ?? forecast.dueOf(pod).at) : from;
      from = (firesAt === Infinity ? from : firesAt) + (moment === 'released' ? lengthMs : 0);
    }
    forecast.advanceTo(from + offsetMs * timing.timeScale);
  }
}
