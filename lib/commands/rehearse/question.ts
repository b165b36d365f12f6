import type { Acceptance } from '../../model/acceptance.js';
import { parseSelector } from '../../model/kubernetes/parse-selector.js';
import { isSelectedBy } from '../../model/kubernetes/selector.js';
import { parseTaint, type Taint } from '../../model/kubernetes/taint.js';
import { counted } from '../../report/wording.js';
import { checkApplicable } from '../../script/verbs/node.js';
import type { Options } from '../../settings/precedence.js';
import { firstFew } from '../../support/first-few.js';
import { InputError } from '../../support/input-error.js';
import type { CopiedNode, Copy, Member } from './copy/copy.js';

/** What the user has asked. */
export interface Question {
  /** Those that are disturbed. */
  nodes: CopiedNode[];
  taints: Taint[];
  /** Whether the answer is to speak of this workload. */
  isAbout: (member: Member) => boolean;
  acceptanceOf: (key: string) => Acceptance | undefined;
}

export function questionOf(
  copy: Copy,
  { nodeSelector, namespace, taints: typed, claims }: Options<'rehearse'>,
): Question {
  const taints = typed.map(parseTaint);
  taints.forEach(checkApplicable);
  const selector = nodeSelector === undefined ? {} : parseSelector(nodeSelector);
  const nodes = copy.nodes.filter(({ options }) => isSelectedBy(selector, options.labels));
  if (nodes.length === 0)
    throw new InputError(
      `--node-selector ${nodeSelector ?? ''} selects none of the ${counted(copy.nodes.length, 'node')}. Check their labels, or give pools under "nodes" in evictest.yaml.`,
    );
  const isAbout = (member: Member) => (namespace ?? member.namespace) === member.namespace;
  if (!copy.members.some(isAbout))
    throw new InputError(
      `There is no workload in the namespace ${namespace ?? ''}. There are some in ${firstFew([...new Set(copy.members.map((one) => one.namespace))])}.`,
    );
  const accepted = new Map(claims.accept?.map((acceptance) => [acceptance.workload, acceptance]));
  return { nodes, taints, isAbout, acceptanceOf: (key) => accepted.get(key) };
}
