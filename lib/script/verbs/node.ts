import type { NodeGrant, NodeTraits, ReservedNode } from '../../cluster/node-supply.js';
import { bystandersOn } from '../../kube/bystanders.js';
import { now } from '../../support/clock.js';
import { FENCE } from '../../kube/marks.js';
import { nodePath } from '../../kube/objects.js';
import { ReservationLost } from '../../kube/undo/reservation-lost.js';
import type { NodeHealth } from '../../model/history/entry.js';
import { InputError } from '../../support/input-error.js';
import { hasEnded, type NodeLife } from '../../model/history/lives.js';
import {
  formatTaint,
  isRemoval,
  NOT_READY,
  parseTaint,
  parseTaintSelector,
  selects,
  type Taint,
  type TaintSelector,
  UNREACHABLE,
} from '../../model/kubernetes/taint.js';
import { isPressure, type Pressure, PRESSURES } from '../../model/kubernetes/pressure.js';
import { conclude } from '../runtime/conclude.js';
import { drainNodes } from './drain/drain-nodes.js';
import type { DrainOptions } from './drain/evict-pods.js';
import { trackMethods } from '../runtime/pending-verbs.js';
import type { Moment, ScenarioRuntime } from '../runtime/runtime.js';
import { Skip } from '../runtime/stopping.js';

const TAINTED_IN_A_RACE =
  'A node still got one, before the controller had counted the failed nodes. That is a race in Kubernetes (kubernetes/kubernetes#111385), so another run may differ.';

/** The default grace period is 40 to 50 s, and a real kubelet takes 30 s to give up on its runtime. */
const NOTICE_MS = 120_000;

/** Refuses the taints that a scenario may not apply by hand. */
export function checkApplicable({ key }: Taint): void {
  if (key === FENCE.key) throw new InputError(`The taint ${key} is evictest's own. Use another key.`);
  if (key !== NOT_READY && key !== UNREACHABLE) return;
  throw new InputError(
    `The taint ${key} cannot be faked: the controller removes it from a healthy node within a second, so the test would check nothing. Make the node really fail instead: node.fail() in a script, failNode in a step file.`,
  );
}

/** Adds a node to the scenario's. `onNamed` must have it recorded, so that the history shows what it was born with. */
export async function registerNode(
  runtime: ScenarioRuntime,
  add: NodeGrant['add'],
  traits: NodeTraits,
  onNamed: (name: string) => void,
): Promise<ReservedNode> {
  if (!add) throw new Skip('it adds a node, which evictest does only with simulated nodes');
  let answer: ((refused: boolean) => unknown) | undefined;
  const announce = (node: string) => {
    onNamed(node);
    answer = runtime.announce({ verb: 'add-node', node });
  };
  const reserved = await runtime.write(() => add(traits, announce, runtime.signal));
  answer?.(false);
  return reserved;
}

/** What the scenario and the cluster allow to be done to a node. */
export interface NodeRights {
  mayFail: boolean;
  /** Not where nodes were cordoned before the run: a cordon would not hold back pods that tolerate it. */
  mayCordon: boolean;
  mayEvictBystanders: boolean;
  /** Only on a node that is thrown away afterwards. */
  mayRemoveAnyTaint: boolean;
  /** Why a scenario that applies these taints would show nothing here, if it would not. */
  whySkippedFor: (taints: readonly Taint[]) => string | undefined;
}

/** A node that this scenario has to itself. Whatever is done to it is undone at the end. */
export class TestNode {
  static {
    trackMethods('node', this);
  }

  /** The name of its Node object. */
  readonly name: string;

  /** @internal */
  constructor(
    /** @internal */ readonly runtime: ScenarioRuntime,
    /** @internal */ private readonly reserved: ReservedNode,
    /** @internal */ private readonly rights: NodeRights,
  ) {
    this.name = reserved.reservation.name;
    if (reserved.kubelet) runtime.pace.add(reserved.kubelet);
  }

  /** Whether it has no real kubelet. */
  get simulated(): boolean {
    return this.reserved.simulated;
  }

  /** Its taints now, spelled as for kubectl. */
  get taints(): string[] {
    return this.life.standing.map(({ taint }) => formatTaint(taint));
  }

  /** @internal */
  get life(): NodeLife {
    const life = this.runtime.timeline.nodes.get(this.name);
    if (!life) throw new Error(`Node ${this.name} has gone.`);
    return life;
  }

  /**
   * Applies taints in one update, spelled as for kubectl: `key=value:Effect`, or `key:Effect-` to remove one. Resolves
   * with its moment, for `evictedAfter`.
   */
  async taint(...taints: (string | string[])[]): Promise<Moment> {
    const typed = taints.flat();
    const add = typed.filter((text) => !isRemoval(text)).map((text) => parseTaint(text));
    add.forEach(checkApplicable);
    return this.#change(
      add,
      typed.filter(isRemoval).map((text) => parseTaintSelector(text)),
    );
  }

  /** Removes taints in one update: `key:Effect`, or `key` for every effect. */
  async untaint(...taints: (string | string[])[]): Promise<Moment> {
    return this.#change(
      [],
      taints.flat().map((text) => parseTaintSelector(text)),
    );
  }

  /** Cordons it, as kubectl does. */
  cordon(): Promise<Moment> {
    return this.#setCordon(true);
  }

  /** Uncordons it, as kubectl does. */
  uncordon(): Promise<Moment> {
    return this.#setCordon(false);
  }

  /** Cordons it, evicts the scenario's pods through the Eviction API as kubectl does, and waits until they are gone. */
  drain(options: DrainOptions = {}): Promise<Moment> {
    return drainNodes(this.runtime, [this], options);
  }

  /** Its machine disappears, and its Node object is deleted. The scenario is skipped on real nodes. */
  async delete(): Promise<Moment> {
    const { runtime, name, life, reserved } = this;
    if (!reserved.simulated) throw new Skip('it deletes a node, which evictest does only to simulated nodes');
    const began = now();
    const { moment } = await runtime.act({ verb: 'delete-node', node: name }, async () => {
      await reserved.setHealth?.('silent');
      await runtime.api.delete(nodePath(name), {}, runtime.writing);
    });
    await runtime.untilSeen('nodes', () => life.gone !== undefined, began);
    if (life.pods.size > 0) runtime.note('Kubernetes removes the pods of a deleted node only after about a minute.');
    return moment;
  }

  /**
   * Its kubelet falls silent, or reports that it is not ready. Resolves when the controller has put on the matching
   * NoExecute taint, with the moment of that. Where too many nodes have failed for it to do so, the NoSchedule taint
   * counts instead. The scenario needs `nodeFailure`.
   *
   * With `disk-pressure` or `memory-pressure`, a simulated kubelet reports that, and evicts the pods that request none
   * of that resource. This needs no `nodeFailure`.
   */
  async fail(how: 'silent' | 'not-ready' | Pressure = 'silent'): Promise<Moment> {
    if (isPressure(how)) return this.#putUnder(how);
    const key = { silent: UNREACHABLE, 'not-ready': NOT_READY }[how];
    if (!key)
      throw new InputError(
        `A node fails as 'silent', 'not-ready', 'disk-pressure' or 'memory-pressure', not as ${JSON.stringify(how)}.`,
      );
    const { runtime, reserved } = this;
    const find = (effect: Taint['effect']) => this.life.standing.find(({ taint }) => selects({ key, effect }, taint));
    const isTainted = () => find('NoExecute') !== undefined;
    const whyNot = () => find('NoSchedule') && reserved.whyNoTaint?.();
    await this.#setHealth(how, () => isTainted() || !!whyNot(), `gets the taint ${key}:NoExecute`);
    await runtime.until(isTainted, runtime.allow(runtime.budgetMs));
    const reason = reserved.whyNoTaint?.();
    if (reason) runtime.note(isTainted() ? `${reason} ${TAINTED_IN_A_RACE}` : reason);
    return (find('NoExecute') ?? find('NoSchedule'))?.arrived ?? { from: runtime.now(), to: runtime.now() };
  }

  /** Its kubelet is well again. Resolves when the controller has lifted its NoExecute taints, and those of a pressure. */
  async recover(): Promise<void> {
    const { kubelet } = this.reserved;
    if (kubelet?.resources.pressures.size) {
      const isLifted = () => Object.values(PRESSURES).every(({ taint }) => !this.#has(taint));
      await this.runtime.act({ verb: 'set-pressure', node: this.name }, () => kubelet.setPressures([]));
      await this.#untilNoticed(isLifted, 'loses its pressure taints');
    }
    if (kubelet?.health === 'healthy' && !this.rights.mayFail) return;
    const ailing = ({ taint }: { taint: Taint }) =>
      taint.effect === 'NoExecute' && (taint.key === NOT_READY || taint.key === UNREACHABLE);
    await this.#setHealth(
      'healthy',
      () => this.life.ready === 'True' && !this.life.standing.some(ailing),
      'loses its not-ready and unreachable taints',
    );
  }

  async #setHealth(health: NodeHealth, noticed: () => boolean, expected: string): Promise<void> {
    const {
      runtime,
      reserved: { setHealth },
    } = this;
    if (!setHealth || !this.rights.mayFail)
      throw new InputError('To make a node fail, declare needs: { nodeFailure: true }.');
    await runtime.act({ verb: 'set-health', node: this.name, health }, () => setHealth(health));
    await this.#untilNoticed(noticed, expected);
  }

  async #putUnder(pressure: Pressure): Promise<Moment> {
    const [{ runtime, name }, { kubelet }, { taint }] = [this, this.reserved, PRESSURES[pressure]];
    if (!kubelet) throw new Skip('it puts a node under pressure, which evictest does only to simulated nodes');
    if (kubelet.health !== 'healthy')
      throw new InputError(`${name} has failed, so its kubelet cannot act on ${pressure}. Recover it first.`);
    const { moment } = await runtime.act({ verb: 'set-pressure', node: name, pressure }, () =>
      kubelet.setPressures([...kubelet.resources.pressures, pressure]),
    );
    await this.#untilNoticed(() => this.#has(taint), `gets the taint ${formatTaint(taint)}`);
    await runtime.untilSchedulerKnows();
    const [began, evicted] = [now(), kubelet.evictFor(pressure).flatMap((uid) => runtime.timeline.pods.get(uid) ?? [])];
    await runtime.untilSeen('pods', () => evicted.every((pod) => (pod.endedAt ?? pod.deletedAt) !== undefined), began);
    const { resource } = PRESSURES[pressure];
    if ([...this.life.pods].some((pod) => !hasEnded(pod) && pod.traits.requests?.[resource]))
      runtime.note(
        `The pods that request ${resource} were not evicted under ${pressure}. A real kubelet also evicts a pod that uses more than it requests.`,
      );
    return { from: moment.from, to: runtime.now() };
  }

  #has(selector: TaintSelector): boolean {
    return this.life.standing.some(({ taint }) => selects(selector, taint));
  }

  async #untilNoticed(noticed: () => boolean, expected: string): Promise<void> {
    const { runtime } = this;
    const passed = await runtime.until(noticed, runtime.allow(NOTICE_MS));
    const observed = `its taints at the end of the wait: ${this.taints.join(', ')}`;
    if (!passed) conclude(runtime, { check: 'nodeHealth', passed, subject: `node ${this.name}`, expected, observed });
  }

  async #setCordon(cordoned: boolean): Promise<Moment> {
    const {
      runtime,
      reserved: { reservation },
    } = this;
    if (!this.rights.mayCordon) throw new Skip('it cordons a node, and this run uses nodes that are cordoned already');
    return (
      await runtime.act({ verb: cordoned ? 'cordon' : 'uncordon', node: this.name }, () =>
        reservation.setCordon(cordoned, runtime.signal),
      )
    ).moment;
  }

  async #change(add: Taint[], remove: TaintSelector[]): Promise<Moment> {
    const {
      runtime,
      reserved: { reservation },
    } = this;
    const { api, recording } = runtime;
    if (add.length + remove.length === 0) throw new InputError('Name at least one taint.');
    if (remove.some(({ key }) => key === FENCE.key)) checkApplicable(FENCE);
    const unmet = this.rights.whySkippedFor(add);
    if (unmet) throw new Skip(unmet);
    const timers = runtime.timeline.start.operators?.flatMap(({ evicts }) => evicts);
    const newcomers = this.rights.mayEvictBystanders
      ? []
      : await bystandersOn(api, this.name, add, runtime.signal, timers);
    if (newcomers.length > 0) {
      throw recording.doubt(
        'interference',
        now(),
        `${this.name} was not tainted, because that would have evicted ${newcomers.join(', ')}`,
      );
    }

    let moment: Moment = { from: runtime.now(), to: runtime.now() };
    let seen = () => true;
    const witness = (added: Taint[], removed: Taint[]) => {
      const answer = runtime.announce({ verb: 'taint', node: this.name, add: added, remove: removed });
      const [{ taintIntervals, removed: gone }, before] = [
        this.life,
        [this.life.taintIntervals.length, this.life.removed.length],
      ];
      // By the taint intervals, and not the node's present state, which someone else may already have changed back.
      seen = () =>
        added.every((taint) => taintIntervals.slice(before[0]).some((interval) => selects(taint, interval.taint))) &&
        removed.every((taint) => gone.slice(before[1]).some((interval) => selects(taint, interval.taint)));
      return (refused: boolean) => {
        moment = answer(refused);
        if (refused) seen = () => true;
      };
    };
    const began = now();
    const change = { add, remove, anyones: this.rights.mayRemoveAnyTaint };
    await runtime
      .write(() => reservation.changeTaints(change, witness, runtime.signal))
      .catch((error: unknown) => {
        throw error instanceof ReservationLost ? recording.doubt('interference', began, error.message) : error;
      });
    await runtime.untilSeen('nodes', seen, began);
    return moment;
  }
}
