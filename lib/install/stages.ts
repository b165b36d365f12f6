import pLimit from 'p-limit';
import { isA } from '../input/kinds.js';
import { podSpecOf } from '../input/pod-spec.js';
import type { Wanted } from './sort-out.js';

export const CREATE_AT_ONCE = 16;

/** The objects of one stage are created together, after all that they may need. */
const STAGES: ((wanted: Wanted) => boolean)[] = [
  ({ object }) => isA(object, 'CustomResourceDefinition', 'Namespace'),
  ({ object, isClusterWide }) => isClusterWide || isA(object, 'ServiceAccount', 'Role', 'LimitRange'),
  ({ object }) => !podSpecOf(object) && !isA(object, 'ResourceQuota'),
  // Until its controller has counted, a quota refuses all that it covers. Workloads try again, and so do bare pods.
  ({ object }) => isA(object, 'ResourceQuota'),
  () => true,
];

/** Creates objects in an order that works. `untilPoliciesAct` is awaited after a stage with an admission policy. */
export async function createInStages<Created>(
  wanted: readonly Wanted[],
  create: (one: Wanted) => Promise<Created>,
  untilPoliciesAct: () => Promise<unknown>,
): Promise<Map<Wanted, Created>> {
  const [created, inTurn] = [new Map<Wanted, Created>(), pLimit(CREATE_AT_ONCE)];
  for (const belongs of STAGES) {
    const stage = wanted.filter((one) => !created.has(one) && belongs(one));
    const outcomes = await Promise.allSettled(
      stage.map((one) => inTurn(async () => created.set(one, await create(one)))),
    );
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
    if (stage.some(({ object }) => isA(object, 'ValidatingAdmissionPolicyBinding', 'MutatingAdmissionPolicyBinding')))
      await untilPoliciesAct();
  }
  return created;
}
