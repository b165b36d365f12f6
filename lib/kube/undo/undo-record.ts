import type { V1Node, V1Taint } from '@kubernetes/client-node';
import { z } from 'zod';
import { InputError } from '../../support/input-error.js';
import { flag, LABELS, TAINT, text } from '../../model/history/fields.js';
import { formatTaint, sameTaint, type Taint } from '../../model/kubernetes/taint.js';
import { UNDO_ANNOTATION } from '../marks.js';
import type { Node } from '../objects.js';

const UNDO_FORMAT = 1;
/** Only for a record with `formerLabels`. An older release would lose those, so it must refuse the record. */
const FORMAT_WITH_FORMER_LABELS = 2;

/** What a run has done to a node. It lives on the node, and changes in the same write as what it records. */
const UNDO_RECORD = z.object({
  format: z.literal([UNDO_FORMAT, FORMAT_WITH_FORMER_LABELS]),
  run: text,
  taints: z.array(TAINT),
  labels: z.array(text),
  /** The labels that were overwritten, each with the value that it had. */
  formerLabels: LABELS.optional(),
  annotations: z.array(text).optional(),
  cordoned: flag,
});
export type UndoRecord = z.infer<typeof UNDO_RECORD>;

export interface NodePatch {
  metadata?: { labels?: Record<string, string | null>; annotations?: Record<string, string | null> };
  spec?: { taints?: V1Taint[] | null; unschedulable?: true | null };
}

export function newUndoRecord(run: string, taints: Taint[], labels: string[]): UndoRecord {
  return { format: UNDO_FORMAT, run, taints, labels };
}

/** The record for when these labels have been set on the node too. */
export function withLabels(record: UndoRecord, node: Node, labels: Record<string, string>): UndoRecord {
  const present = new Map(Object.entries(node.metadata.labels ?? {}));
  const changed = Object.keys(labels).filter((key) => present.get(key) !== labels[key]);
  const former = [...present].filter(([key]) => changed.includes(key));
  return {
    ...record,
    labels: [...record.labels, ...changed.filter((key) => !present.has(key))],
    ...(former.length > 0 && { format: FORMAT_WITH_FORMER_LABELS, formerLabels: Object.fromEntries(former) }),
  };
}

export function undoRecordOf({ metadata }: V1Node): UndoRecord | undefined {
  const annotation = metadata?.annotations?.[UNDO_ANNOTATION];
  if (annotation === undefined) return undefined;
  try {
    const record: unknown = JSON.parse(annotation);
    if (z.validate(UNDO_RECORD, record)) return record;
  } catch {
    // Reported below.
  }
  throw new InputError(
    `Node ${metadata?.name ?? ''} has an ${UNDO_ANNOTATION} annotation that this evictest cannot read. Upgrade evictest, or restore the node by hand: ${annotation}`,
  );
}

/** Whether the node was cordoned by someone other than a run, as by `kubectl drain`. */
export function isCordonedByOwner(node: V1Node): boolean {
  return node.spec?.unschedulable === true && !undoRecordOf(node)?.cordoned;
}

export function annotationFor(record: UndoRecord): Record<string, string> {
  return { [UNDO_ANNOTATION]: JSON.stringify(record) };
}

/** The node's taints less these, each of the others exactly as it is, `timeAdded` included. */
export function taintsWithout(node: Node, unwanted: readonly Taint[]): V1Taint[] {
  return (node.spec?.taints ?? []).filter((taint) => !unwanted.some((other) => sameTaint(other, taint as Taint)));
}

/** Takes back everything in the record, and the record with it. */
export function undoPatch(node: Node, record: UndoRecord): NodePatch {
  const { taints, labels, formerLabels, annotations = [], cordoned } = record;
  const kept = taintsWithout(node, taints);
  return {
    metadata: {
      labels: { ...Object.fromEntries(labels.map((label) => [label, null])), ...formerLabels },
      annotations: Object.fromEntries([...annotations, UNDO_ANNOTATION].map((key) => [key, null])),
    },
    spec: { taints: kept.length > 0 ? kept : null, ...(cordoned && { unschedulable: null }) },
  };
}

/** The same by hand, as arguments to kubectl. */
export function undoCommands(name: string, record: UndoRecord): string[][] {
  const { taints, labels, formerLabels = {}, annotations = [], cordoned } = record;
  const former = Object.entries(formerLabels).map(([key, value]) => `${key}=${value}`);
  return [
    ...taints.toReversed().map(({ key, effect }) => ['taint', 'node', name, `${formatTaint({ key, effect })}-`]),
    ...(cordoned ? [['uncordon', name]] : []),
    ...(former.length > 0 ? [['label', '--overwrite', 'node', name, ...former]] : []),
    ['label', 'node', name, ...labels.map((label) => `${label}-`)],
    ['annotate', 'node', name, ...[...annotations, UNDO_ANNOTATION].map((key) => `${key}-`)],
  ];
}
