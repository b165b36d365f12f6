import { z } from 'zod';
import { NAMESPACE_NAME } from '../input/kinds.js';
import { MOST } from './limits.js';

// The fields that several steps share. Each error text completes "<field> must be …".

/** What a field means, whichever step has it. An operation takes its references and its durations from this. */
export type FieldRole = 'pods' | 'object' | 'nodes' | 'devices' | 'patience' | 'length' | 'detail';

const ROLES = z.registry<{ role: FieldRole }>();

export function withRole<Type extends z.ZodType>(role: FieldRole, type: Type): Type {
  const own = type.clone();
  ROLES.add(own as z.ZodType, { role });
  return own;
}

export function roleOf(type: z.core.$ZodType): FieldRole | undefined {
  return ROLES.get(type)?.role ?? (type instanceof z.ZodOptional ? roleOf(type.unwrap()) : undefined);
}

export const text = (error: string) => z.string({ error }).min(1, { error });
export const texts = (error: string) => z.union([text(error), z.array(text(error))], { error });
export const oneOf = <const Word extends string>(...words: Word[]) =>
  z.enum(words, { error: words.length > 1 ? `one of ${words.join(', ')}` : words.join() });
export const whole = (error: string, least: number, most: number) =>
  z.int({ error }).min(least, { error }).max(most, { error });

export const yesOrNo = z.boolean({ error: 'true or false' });
const anyName = text('a name such as web or statefulset/db, or a label such as app=store');

export const podName = withRole('pods', anyName);
export const objectName = withRole('object', anyName);

export const namespace = z
  .string({ error: 'the name of a namespace, such as shop' })
  .regex(NAMESPACE_NAME, { error: 'the name of a namespace, such as shop' })
  .optional()
  .describe('Its namespace, as the manifests spell it. Not needed if only one has that name.');

export const tolerations = texts('a toleration such as "key=value:NoExecute for 8s", or a list of them');

/** kubectl takes several taints with spaces between them. */
export function taintsIn(given: string | string[]): string[] {
  return [given].flat().flatMap((text) => text.trim().split(/\s+/));
}

export const pod = podName
  .optional()
  .describe('Which pods: web, statefulset/db or app=store. Not needed if there is only one.');

const NODE_CHOICE = `a node's number from 1 to ${MOST.nodes}, a label such as pool=db, { running: web }, all, or a list of them`;
const nodeItem = z.union(
  [
    whole(NODE_CHOICE, 1, MOST.nodes),
    text(NODE_CHOICE).regex(/=|^all$/, { error: NODE_CHOICE }),
    z.strictObject({ running: text(NODE_CHOICE), namespace }, { error: NODE_CHOICE }),
  ],
  { error: NODE_CHOICE },
);
export const nodeChoice = withRole(
  'nodes',
  z.union([nodeItem, z.array(nodeItem).min(1, { error: NODE_CHOICE })], { error: NODE_CHOICE }),
);
export const nodes = nodeChoice
  .optional()
  .describe(
    "Which nodes: a number, a pool's label such as pool=db, { running: web }, all, or a list. Node 1 by default.",
  );

export const labels = z.record(z.string(), z.string({ error: 'text for each key, with a number or true in quotes' }), {
  error: 'a mapping, such as { app: web }',
});

const quantity = (error: string) => z.union([z.number(), text(error)], { error }).optional();

/** What the nodes of a pool are born with, and a node that a step adds. */
export const NODE_TRAITS = {
  labels: labels.optional().describe('The labels of each node. A step can choose its nodes by one of them.'),
  taints: texts('a taint such as key=value:NoSchedule, or a list of them')
    .optional()
    .describe('The taints that each node has from the start.'),
  cpu: quantity('a quantity such as 4 or 3500m').describe('How much CPU the pods of each node may request in all.'),
  memory: quantity('a quantity such as 16Gi').describe('How much memory the pods of each node may request in all.'),
  pods: quantity('a number such as 110').describe('How many pods fit on each node.'),
  resources: z
    .record(z.string(), z.union([z.string(), z.number()], { error: 'an amount such as 2' }), {
      error: 'a mapping, such as { nvidia.com/gpu: 2 }',
    })
    .optional()
    .describe('The other resources of each simulated node, such as nvidia.com/gpu or ephemeral-storage.'),
};
