import { isFor, isStartedBy, type OperatorTimer } from '../../../model/history/operators.js';
import type { Labels } from '../../../model/kubernetes/selector.js';
import type { Taint } from '../../../model/kubernetes/taint.js';
import type { ForecastObject } from '../../../steps/forecast.js';
import type { Timing } from '../../../steps/plan.js';
import type { Step } from '../../../steps/schema.js';
import { formatDuration } from '../../../support/duration.js';
import { StepDraft, oneOrAll, type PodFields } from '../draft.js';
import type { Random } from '../random.js';
import { labelsBeside, labelsIn } from './labels.js';

/** A change to the node that must leave every timer as it is. */
export const UNRELATED: Taint = { key: 'example.com/unrelated', effect: 'PreferNoSchedule' };

/** A timer with a taint that a step can apply to start it. */
export type HuntedTimer = OperatorTimer & { taint: Taint };
export interface HuntedOperator {
  name: string;
  evicts: HuntedTimer[];
}

/** Steps for an operator: its own taints, pods with the labels that it selects, and waits that suit its times. */
export class OperatorDraft extends StepDraft {
  /** The one that this history is mostly about. It selects the first pod. */
  readonly timer: HuntedTimer;

  constructor(
    random: Random,
    nodes: number,
    readonly operator: HuntedOperator,
    private readonly timing: Timing,
  ) {
    super(random, nodes, timing);
    this.timer = random.pick(operator.evicts);
  }

  someTaint(): Taint {
    return this.random.weighted([
      [5, this.timer.taint],
      [3, this.random.pick(this.operator.evicts).taint],
      [2, UNRELATED],
    ]);
  }

  somePodFields(): PodFields {
    const { random, timer, operator, pods } = this;
    if (pods.length > 0 && random.chance(40)) return this.bystanderFields();
    const other = random.chance(40) ? labelsIn(random.pick(operator.evicts).selector, this.#pick) : {};
    const own = labelsIn(timer.selector, this.#pick);
    const both = pods.length > 0 ? { ...own, ...other } : { ...other, ...own };
    return this.#fieldsWith(pods.length > 0 || isFor(timer, both) ? both : own);
  }

  /** Of a pod that this history's timer just fails to select. */
  bystanderFields(): PodFields {
    return this.#fieldsWith(labelsBeside(this.timer.selector, this.#pick));
  }

  someRenewal(): PodFields {
    return {};
  }

  somePause(): string {
    return this.random.pick(['100ms', '500ms', this.partOfTimer(0.5), 'budget+200ms']);
  }

  partOfTimer(share: number): string {
    return formatDuration(Math.max(100, Math.round((this.timer.afterMs * share) / 100) * 100));
  }

  /** The timers of this operator that select the pod. */
  timersOf(pod: ForecastObject): HuntedTimer[] {
    return this.operator.evicts.filter((timer) => isFor(timer, pod.labels ?? {}));
  }

  threatsTo(pod: ForecastObject): Taint[] {
    const { name, evicts } = this.operator;
    const others = this.timing.operators?.flatMap((other) => (other.name === name ? [] : other.evicts)) ?? [];
    const mayComeFirst = (other: OperatorTimer) =>
      isFor(other, pod.labels ?? {}) &&
      evicts.some(({ taint }) => taint.key === other.taint?.key || isStartedBy(other, taint));
    return others.some(mayComeFirst) ? [] : this.timersOf(pod).map(({ taint }) => taint);
  }

  /** Holds are short: an operator with one worker does nothing for the other histories while it waits. */
  someFaultOnDelete(pod: string): Step {
    const aim = { of: this.operator.name, pod };
    return this.random.weighted([
      [2, { failRequest: 'DELETE', ...aim, for: '300ms' }],
      [1, { failRequest: 'DELETE', ...aim, for: '1s' }],
      [1, { holdRequest: 'DELETE', ...aim, for: '300ms' }],
      [1, { holdReply: 'DELETE', ...aim, for: '300ms' }],
    ] as const);
  }

  readonly #pick = <T>(choices: readonly T[]): T => this.random.pick(choices);

  /** It tolerates the operator's NoExecute taints, or Kubernetes would evict it before the operator could. */
  #fieldsWith(labels: Labels): PodFields {
    const evicting = this.operator.evicts.filter(({ taint }) => taint.effect === 'NoExecute');
    const tolerations = [...new Set(evicting.map(({ taint }) => `${taint.key}:NoExecute`))];
    return {
      labels: Object.keys(labels).length > 0 ? labels : undefined,
      tolerates: tolerations.length > 0 ? oneOrAll(tolerations) : undefined,
    };
  }
}
