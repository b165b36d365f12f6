import type { LimitFunction } from 'p-limit';
import { formatTaint, parseTaintSelector, selects, type TaintSelector } from '../../../model/kubernetes/taint.js';
import { InputError } from '../../../support/input-error.js';
import { trackMethods } from '../../runtime/pending-verbs.js';
import type { Moment, ScenarioRuntime } from '../../runtime/runtime.js';
import { refuseUnknown } from '../../../input/unknown-options.js';
import type { Watched } from './watched.js';
import { readChange, TAINT_SOURCES, type TaintChange, type TaintSource } from './checks.js';
import type { DeviceRules } from './rules.js';
import type { DeviceSlice } from './slice.js';
import { momentOfAll } from './writes.js';

export interface DeviceTaintOptions {
  /** Unless said, a taint is applied by a rule, and removed from wherever it is. */
  by?: TaintSource;
}

interface Parts {
  slice: DeviceSlice;
  rules: DeviceRules;
  touchClass: () => Promise<Moment>;
  /** For all the writes about the devices of its node. */
  inTurn: LimitFunction;
}

/** A simulated device on one of the scenario's nodes. Its slice and its rules are removed at the end. */
export class TestDevice {
  static {
    trackMethods('device', this);
  }

  /** @internal */
  wasTainted = false;

  /** @internal */
  constructor(
    /** @internal */ readonly runtime: ScenarioRuntime,
    /** Such as `gpu-0`. */
    readonly name: string,
    /** The name of its node. */
    readonly node: string,
    /** @internal */ private readonly parts: Parts,
  ) {}

  /** Its taints now, from its rules and from its driver. */
  get taints(): string[] {
    const { rules, slice } = this.parts;
    return [...rules.taints, ...slice.taintsOf(this.name)].map(formatTaint);
  }

  /** Its ResourceSlice, for `t.faults.holdWatch`. */
  get slice(): Watched {
    return this.parts.slice.watched;
  }

  /** Its DeviceTaintRules, now and later, for `t.faults.holdWatch`. */
  get rules(): Watched {
    return this.parts.rules.watched;
  }

  /**
   * Applies taints, spelled as for kubectl: `key=value:Effect`, or `key:Effect-` to remove one. Resolves with its
   * moment.
   */
  async taint(taints: string | string[], options: DeviceTaintOptions = {}): Promise<Moment> {
    return this.#change(readChange([taints].flat()), options);
  }

  /** Removes taints: `key:Effect`, or `key` for every effect. */
  async untaint(taints: string | string[], options: DeviceTaintOptions = {}): Promise<Moment> {
    return this.#change({ add: [], remove: [taints].flat().map((text) => parseTaintSelector(text)) }, options);
  }

  /** Changes an annotation of its slice, of each of its rules, or of its class. For the class, the scenario needs `alone`. */
  async touch(object: 'slice' | 'rule' | 'class'): Promise<Moment> {
    const { slice, rules, touchClass, inTurn } = this.parts;
    if (!['slice', 'rule', 'class'].includes(object))
      throw new InputError(`device.touch() takes 'slice', 'rule' or 'class', not ${JSON.stringify(object)}.`);
    if (object === 'rule' && rules.taints.length === 0)
      throw new InputError(`The device ${this.name} has no rule to touch. Taint it by a rule first.`);
    return inTurn(() => (object === 'class' ? touchClass() : (object === 'rule' ? rules : slice).touch()));
  }

  async #change({ add, remove }: TaintChange, options: DeviceTaintOptions): Promise<Moment> {
    if (typeof options !== 'object')
      throw new InputError(
        "A device takes several taints as one list, as in device.taint(['a:NoExecute', 'b:NoExecute']).",
      );
    refuseUnknown("A device's taint", options, ['by']);
    const [{ slice, rules, inTurn }, { by }] = [this.parts, options];
    if (by !== undefined && !TAINT_SOURCES.includes(by))
      throw new InputError(`A device is tainted by 'rule' or by 'driver', not by ${JSON.stringify(by)}.`);
    this.wasTainted = true;
    const moments = await inTurn(async () => {
      const absent = remove.find((selector) => !this.#has(selector, by));
      if (absent)
        throw new InputError(`The device ${this.name} has no taint ${formatTaint(absent)}${by ? ` by ${by}` : ''}.`);
      return [
        by === 'rule' ? undefined : await slice.change(this.name, { add: by ? add : [], remove }),
        by === 'driver' ? undefined : await rules.change({ add, remove }),
      ];
    });
    return momentOfAll(this.runtime, moments);
  }

  #has(selector: TaintSelector, by?: TaintSource): boolean {
    const { rules, slice } = this.parts;
    const taints = [...(by === 'driver' ? [] : rules.taints), ...(by === 'rule' ? [] : slice.taintsOf(this.name))];
    return taints.some((taint) => selects(selector, taint));
  }
}
