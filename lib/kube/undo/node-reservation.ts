import pLimit from 'p-limit';
import {
  CORDON,
  formatTaint,
  isNodeConditionKey,
  sameTaint,
  selects,
  type Taint,
  type TaintSelector,
} from '../../model/kubernetes/taint.js';
import { ApiError, ignoring } from '../client/api-error.js';
import { type Api, retryOnConflict } from '../client/api.js';
import { FENCE, RESERVATION_LABEL } from '../marks.js';
import { type Node, nodePath, taintsOf } from '../objects.js';
import { ReservationLost } from './reservation-lost.js';
import {
  annotationFor,
  isCordonedByOwner,
  newUndoRecord,
  type NodePatch,
  taintsWithout,
  undoPatch,
  type UndoRecord,
  undoRecordOf,
  withLabels,
} from './undo-record.js';

/** The cluster autoscaler and Karpenter remove an empty node, unless it has their annotation. */
const KEEP_NODE = ['cluster-autoscaler.kubernetes.io/scale-down-disabled', 'karpenter.sh/do-not-disrupt'];

export interface TaintChange {
  add: Taint[];
  remove: TaintSelector[];
  /** Whether taints that the run did not add may be removed: only on a node that is thrown away afterwards. */
  anyones?: boolean;
}

/** Told of each write just before it is sent. What it returns is told the answer. */
export type Witness = (add: Taint[], remove: Taint[]) => (refused: boolean) => void;

/** Every write names the version that it read, so a concurrent writer's change is never overwritten. */
function write(api: Api, node: Node, patch: NodePatch, signal?: AbortSignal): Promise<Node> {
  const { name, resourceVersion } = node.metadata;
  return api.patch<Node>(nodePath(name), { ...patch, metadata: { ...patch.metadata, resourceVersion } }, { signal });
}

/** Takes back all that a run did to a node. It is safe to repeat, and to race with. */
export async function restoreNode(api: Api, name: string, run: string): Promise<void> {
  await retryOnConflict(async () => {
    const node = await api.get<Node>(nodePath(name));
    const record = undoRecordOf(node);
    if (record?.run === run) await write(api, node, undoPatch(node, record));
  }).catch(ignoring(404));
}

/** A node that one scenario holds, fenced, and changes only together with its undo record. */
export class NodeReservation {
  readonly name: string;
  /** The taints that it had before: our pods must tolerate them. */
  readonly foreignTaints: Taint[];
  /** All that may be on the node, counting writes that got no answer. */
  record: UndoRecord;
  readonly #inTurn = pLimit(1);

  constructor(
    private readonly api: Api,
    private node: Node,
    record: UndoRecord,
  ) {
    this.name = node.metadata.name;
    this.record = record;
    this.foreignTaints = taintsOf(node).filter(
      (taint) => !isNodeConditionKey(taint.key) && !record.taints.some((ours) => sameTaint(ours, taint)),
    );
    if (isCordonedByOwner(node)) this.foreignTaints.push(CORDON);
  }

  /** Nothing, if another run has the node. */
  static take(
    api: Api,
    name: string,
    run: string,
    label: string,
    signal: AbortSignal,
  ): Promise<NodeReservation | undefined> {
    return retryOnConflict(async () => {
      const node = await api.get<Node>(nodePath(name), { signal });
      // Ours already, if the reply to an earlier try was lost.
      const existing = undoRecordOf(node);
      if (existing)
        return node.metadata.labels?.[RESERVATION_LABEL] === label
          ? new NodeReservation(api, node, existing)
          : undefined;
      const annotations = KEEP_NODE.filter((key) => node.metadata.annotations?.[key] === undefined);
      const record = { ...newUndoRecord(run, [FENCE], [RESERVATION_LABEL]), annotations };
      const keep = Object.fromEntries(annotations.map((key) => [key, 'true']));
      const patch = {
        metadata: { labels: { [RESERVATION_LABEL]: label }, annotations: { ...keep, ...annotationFor(record) } },
        spec: { taints: [...taintsWithout(node, [FENCE]), FENCE] },
      };
      return new NodeReservation(api, await write(api, node, patch, signal), record);
    });
  }

  /** One update. A taint of ours with the same key and effect is replaced, as by `kubectl taint --overwrite`. */
  changeTaints({ add, remove, anyones }: TaintChange, witness?: Witness, signal?: AbortSignal): Promise<void> {
    let answer: ReturnType<Witness> | undefined;
    let mayHaveLanded = false;
    return this.#edit(async (node, record) => {
      const present = taintsOf(node);
      const isOurs = (taint: Taint) => record.taints.some((ours) => sameTaint(ours, taint));
      const removable = present.filter((taint) => anyones === true || isOurs(taint));
      const clash = present.find((taint) => !isOurs(taint) && add.some((added) => selects(added, taint)));
      if (clash)
        throw new Error(
          `${this.name} already has the taint ${formatTaint(clash)}, which is not ours to change. Use another key.`,
        );
      const absent = remove.find((selector) => !removable.some((taint) => selects(selector, taint)));
      if (absent && !mayHaveLanded)
        throw new Error(
          `${this.name} has no taint ${formatTaint(absent)}${anyones ? '' : ' that this scenario added'}.`,
        );

      const added = add.filter((taint) => !present.some((other) => sameTaint(other, taint)));
      const removed = removable.filter(
        (taint) =>
          [...remove, ...added].some((selector) => selects(selector, taint)) &&
          !add.some((kept) => sameTaint(kept, taint)),
      );
      if (added.length + removed.length === 0) return answer?.(false);

      const taints = [
        ...record.taints.filter((ours) => ![...removed, ...added].some((taint) => sameTaint(taint, ours))),
        ...added,
      ];
      this.record = { ...record, taints: [...record.taints, ...added] };
      answer = witness?.(added, removed);
      try {
        await this.#write(node, { ...record, taints }, { taints: [...taintsWithout(node, removed), ...added] }, signal);
        answer?.(false);
      } catch (error) {
        if (error instanceof ApiError && (error.repeated || error.unclear)) mayHaveLanded = true;
        else answer?.(true);
        throw error;
      }
    }, signal);
  }

  /** Sets labels, over any that have the same keys. Call it once. */
  setLabels(labels: Record<string, string>, signal?: AbortSignal): Promise<void> {
    return this.#edit(async (node, record) => {
      this.record = withLabels(record, node, labels);
      const metadata = { labels, annotations: annotationFor(this.record) };
      this.node = await write(this.api, node, { metadata }, signal);
    }, signal);
  }

  setCordon(cordoned: boolean, signal?: AbortSignal): Promise<void> {
    return this.#edit(async (node, record) => {
      // Someone else's cordon is neither taken over nor lifted.
      if (cordoned ? node.spec?.unschedulable : !record.cordoned) return;
      await this.#write(
        node,
        { ...record, cordoned: cordoned || undefined },
        { unschedulable: cordoned || null },
        signal,
      );
    }, signal);
  }

  async release(): Promise<void> {
    await this.#inTurn(() => restoreNode(this.api, this.name, this.record.run));
  }

  async #write(node: Node, record: UndoRecord, spec: NodePatch['spec'], signal?: AbortSignal): Promise<void> {
    this.node = await write(this.api, node, { metadata: { annotations: annotationFor(record) }, spec }, signal);
    this.record = record;
  }

  /** Edits take turns. The first try trusts the last reply, which saves a read where timing matters. */
  #edit(change: (node: Node, record: UndoRecord) => Promise<void>, signal?: AbortSignal): Promise<void> {
    const attempt = async (fresh: boolean) => {
      signal?.throwIfAborted();
      if (fresh) this.node = await this.api.get<Node>(nodePath(this.name), { signal });
      const record = undoRecordOf(this.node);
      if (record?.run !== this.record.run)
        throw new ReservationLost(`someone else took node ${this.name} from this run`);
      await change(this.node, record);
    };
    return this.#inTurn(() =>
      attempt(false).catch((error: unknown) => {
        if (error instanceof ApiError && error.status !== 409) throw error;
        return retryOnConflict(() => attempt(true));
      }),
    );
  }
}
