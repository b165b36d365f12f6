import { z } from 'zod';
import { METHODS } from '../faults.js';

export const MOST_STEPS = 10_000;
const MOST_NODES = 100;
export const FAULT_VERBS = ['holdRequest', 'holdReply', 'failRequest', 'holdWatch'] as const;
export type FaultVerb = (typeof FAULT_VERBS)[number];

// Each error text completes "<field> must be …".
const text = (error: string) => z.string({ error }).min(1, { error });
const texts = (error: string) => z.union([text(error), z.array(text(error))], { error });
const oneOf = <const Word extends string>(...words: Word[]) =>
  z.enum(words, { error: words.length > 1 ? `one of ${words.join(', ')}` : words.join() });
const whole = (error: string, least: number, most: number) =>
  z.int({ error }).min(least, { error }).max(most, { error });

const number = whole(`a node's number, from 1 to ${MOST_NODES}`, 1, MOST_NODES);
const name = text('the name of something that an earlier step created');
const taints = texts('a taint as for kubectl, such as key=value:NoExecute, or a list of them');
const tolerations = texts('a toleration such as "key=value:NoExecute for 8s", or a list of them');
const method = oneOf(...METHODS);
const yes = z.boolean({ error: 'true or false' });

const node = number.optional().describe("Which of the scenario's nodes. The first unless said.");
const pod = name.optional().describe('Which pod, or whose. Needless if there is only one.');
const tolerates = tolerations.optional().describe('Each as key[=value][:Effect][ for 8s].');
const gracePeriodSeconds = whole('a whole number of seconds', 0, 86_400).optional();
const scheduled = yes.optional().describe('Have the scheduler place a bare pod, so that NoSchedule counts.');
const noWait = yes.optional().describe('Go on without waiting until it runs.');
const length = text('a duration with its unit, such as 400ms')
  .optional()
  .describe('How long it lasts once it fires. Until released, unless said.');
const onCall = { pod, node, for: length };

/** Every kind of step, by the verb that names it. */
export const STEPS = {
  create: z.strictObject({
    create: z
      .union([text("a file's name"), z.record(z.string(), z.unknown())], { error: "a file's name or a manifest" })
      .describe('Creates a manifest: inline, or a file or folder beside this file.'),
    node: z
      .union([number, z.array(number).min(1)], { error: "a node's number, or a list of them" })
      .optional()
      .describe('Where its pods may run. A bare pod is bound to the first.'),
    scheduled,
    noWait,
  }),
  run: z.strictObject({
    run: text("a pod's name").describe('Creates an idle pod of this name.'),
    node,
    tolerates,
    gracePeriodSeconds,
    scheduled,
    noWait,
  }),
  delete: z.strictObject({ delete: name.describe('Deletes a pod or another object.'), gracePeriodSeconds }),
  recreate: z.strictObject({
    recreate: name.describe('Makes a new pod of the same name, or has a workload replace its pods.'),
    node: node.describe('Another node for it.'),
    tolerates,
    noWait,
  }),
  tolerate: z.strictObject({ tolerate: tolerations.describe("Edits or adds to a live pod's tolerations."), pod }),
  rollOut: z.strictObject({
    rollOut: name.describe("Replaces the tolerations in a workload's template."),
    tolerates: tolerations,
  }),
  taint: z.strictObject({ taint: taints.describe('Applies taints in one update. A trailing dash removes.'), node }),
  untaint: z.strictObject({ untaint: taints.describe('Removes taints in one update: key, or key:Effect.'), node }),
  cordon: z.strictObject({ cordon: number.describe('Cordons the node of this number.') }),
  uncordon: z.strictObject({ uncordon: number.describe('Uncordons the node of this number.') }),
  failNode: z.strictObject({
    failNode: oneOf('silent', 'not-ready').describe("Makes a node's kubelet fail, and waits for the taint."),
    node,
  }),
  recoverNode: z.strictObject({ recoverNode: number.describe('Makes the node of this number well again.') }),
  wait: z.strictObject({
    wait: text('a duration with its unit, such as 5s, or a moment, such as deadline-20ms').describe(
      'A duration; or deadline, evicted, gone, fired, released or budget, with an offset such as +500ms.',
    ),
    pod,
    fault: oneOf(...FAULT_VERBS)
      .optional()
      .describe('For fired and released: the last fault of this kind. The last of all unless said.'),
  }),
  waitForCall: z.strictObject({ waitForCall: method.describe('Waits for this call by the controller.'), pod, node }),
  holdRequest: z.strictObject({
    holdRequest: method.describe("Keeps the controller's request from the API server."),
    ...onCall,
  }),
  holdReply: z.strictObject({
    holdReply: method.describe('Lets a request take effect, and keeps the reply from the controller.'),
    ...onCall,
  }),
  failRequest: z.strictObject({
    failRequest: method.describe("Answers the controller's request with 503."),
    ...onCall,
  }),
  holdWatch: z.strictObject({
    holdWatch: oneOf('pod', 'node').describe('Keeps every change to a pod or a node from the controller.'),
    ...onCall,
  }),
  release: z.strictObject({ release: oneOf(...FAULT_VERBS).describe('Ends the last fault of this kind.') }),
  cutWatch: z.strictObject({ cutWatch: oneOf('pods', 'nodes').describe("Hangs up the controller's watch.") }),
  restart: z.strictObject({
    restart: oneOf('controller').describe('Kills the controller manager and starts it again.'),
  }),
};

export type Verb = keyof typeof STEPS;
export type StepOf<V extends Verb> = z.infer<(typeof STEPS)[V]>;
export type Step = { [V in Verb]: StepOf<V> }[Verb];
export const VERBS = Object.keys(STEPS) as Verb[];

/** All of a step file but for its steps, which are checked one by one so that an error can name the verb. */
export const HEAD = z.strictObject({
  $schema: text('text').optional(),
  title: text('text').nullish().describe('What should happen, in one line.'),
  provokes: texts('the id of a known issue, or a list of them')
    .optional()
    .describe('The known issues that it sets out to show. Their "known" leaves the run green.'),
  podSecurity: oneOf('privileged', 'baseline', 'restricted')
    .optional()
    .describe('The Pod Security level to label its namespace with.'),
  nodes: whole(`a number from 1 to ${MOST_NODES}`, 1, MOST_NODES)
    .optional()
    .describe('How many nodes. The highest number in the steps unless said.'),
  steps: z.array(z.unknown(), { error: 'a list, with "- " before each step' }),
});

export type Head = Omit<z.infer<typeof HEAD>, 'steps' | '$schema' | 'title'> & { title?: string };

/** For editors: the content of docs/steps.schema.json. */
export function stepsJsonSchema(): object {
  const steps = z
    .array(z.union(Object.values(STEPS)))
    .min(1)
    .max(MOST_STEPS);
  return z.toJSONSchema(HEAD.extend({ steps }).meta({ title: 'evictest step file' }), { target: 'draft-7' });
}
