import type { Taint } from '../../../model/kubernetes/taint.js';
import { secondsUnder } from '../../../model/kubernetes/toleration.js';
import type { ForecastObject } from '../../../steps/forecast.js';
import type { Step } from '../../../steps/schema.js';
import { StepDraft, oneOrAll, type PodFields } from '../draft.js';
import type { Random } from '../random.js';
import { PLAIN_TIMING } from '../target.js';

export const KEYS = ['a', 'b', 'c'];
const VALUES = ['v1', 'v2'];

/** Weights and seconds. */
const SHORT_LIMITS = [
  [12, 1],
  [8, 2],
  [8, 4],
] as const;
const LONG_LIMITS = [
  [4, 1],
  [8, 5],
  [10, 6],
] as const;

const PAUSES = ['100ms', '500ms', '1s', '2500ms'];

export function taintsOf(keys: readonly string[]): Taint[] {
  return keys.flatMap((key) => VALUES.map((value) => ({ key, value, effect: 'NoExecute' })));
}

/** Steps for the taint controller: NoExecute taints, and pods that tolerate them for a time. */
export class ControllerDraft extends StepDraft {
  constructor(
    random: Random,
    nodes: number,
    readonly keys: readonly string[],
    /** Mostly long tolerations. A deadline that is withdrawn within the budget of falling due tests nothing. */
    private readonly patient: boolean,
  ) {
    super(random, nodes, PLAIN_TIMING);
  }

  somePodFields(): PodFields {
    const tolerations = this.someTolerations();
    return { tolerates: tolerations.length > 0 ? oneOrAll(tolerations) : undefined };
  }

  someRenewal(): PodFields {
    return { tolerates: this.random.chance(30) ? oneOrAll(this.someTolerations()) : undefined };
  }

  somePause(): string {
    return this.random.pick(PAUSES);
  }

  threatsTo(pod: ForecastObject): Taint[] {
    const tolerations = (this.isSurelyThere(pod) ? pod.tolerations : pod.written) ?? [];
    return taintsOf(this.keys).filter((threat) => secondsUnder(tolerations, threat) !== Infinity);
  }

  someFaultOnDelete(pod: string): Step {
    const aim = { pod, for: this.random.pick(['300ms', '1s']) };
    return this.random.weighted([
      [4, { holdReply: 'DELETE', ...aim }],
      [2, { holdRequest: 'DELETE', ...aim }],
      [1, { failRequest: 'DELETE', ...aim }],
    ] as const);
  }

  someTaint(): Taint {
    const { random } = this;
    const effect = random.weighted([
      [18, 'NoExecute'],
      [1, 'NoSchedule'],
      [1, 'PreferNoSchedule'],
    ] as const);
    return { key: random.pick(this.keys), value: this.#someValue(), effect };
  }

  /** One for most keys, of every kind that Kubernetes knows. */
  someTolerations(): string[] {
    const { random, keys } = this;
    const own = keys.filter(() => random.chance(92)).map((key) => this.someToleration(key));
    return random.chance(10) ? [...own, this.someToleration(random.pick([...keys, '*']))] : own;
  }

  someToleration(key: string): string {
    const { random } = this;
    const subject = key !== '*' && random.chance(25) ? `${key}=${this.#someValue()}` : key;
    const rest = random.weighted([
      ...(this.patient ? LONG_LIMITS : SHORT_LIMITS).map(
        ([weight, seconds]) => [weight, `:NoExecute for ${seconds}s`] as const,
      ),
      [1, ':NoExecute for 0s'],
      [1, ':NoExecute for -1s'],
      [10, ':NoExecute'],
      [2, key === '*' ? ':NoExecute' : ''],
      [1, ':NoSchedule'],
    ]);
    return subject + rest;
  }

  #someValue(): string {
    return VALUES[this.random.chance(85) ? 0 : 1] as string;
  }
}
