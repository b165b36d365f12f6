import { type Operator, operatorNamed, operatorsAtWork, whyAbsent } from '../../../cluster/operators/operator.js';
import type { OperatorTimer } from '../../../model/history/operators.js';
import { formatTaint } from '../../../model/kubernetes/taint.js';
import type { Settings } from '../../../settings/settings.js';
import { checkApplicable } from '../../../script/verbs/node.js';
import { formatDuration } from '../../../support/duration.js';
import { InputError } from '../../../support/input-error.js';
import { stepSource } from '../generate.js';
import { type HuntTarget, PLAIN_TIMING } from '../target.js';
import { selectsAnyPod } from './labels.js';
import { operatorMoves } from './moves.js';

/** The time from a taint to the soonest untaint, with some to spare. */
const UNTAINT_MS = 250;
const EXAMPLE = "{ taint: 'storage/failed:NoSchedule', after: 3s, selector: app=store }";

/** An operator of the settings file. Throws if it cannot be hunted in. */
export function operatorTarget(name: string, settings: Settings): HuntTarget {
  const { operators, timeScale, lagBudgetMs } = settings;
  const { evicts: written } = huntable(name, settings);
  if (timeScale !== 1)
    throw new InputError("--time-scale does not go with --operator: it cannot change the operator's own timers.");
  const leftOut = written.flatMap((timer) => {
    const obstacle = obstacleTo(timer);
    return obstacle ? `The hunt leaves out the timer on ${formatTaint(timer.taint)}: ${obstacle}.` : [];
  });
  const evicts = written.filter((timer) => !obstacleTo(timer));
  if (evicts.length === 0)
    throw new InputError([`Operator ${name} has no timer that a hunt can start.`, ...leftOut].join(' '));

  const atWork = operatorsAtWork(operators, [name]);
  const timing = { ...PLAIN_TIMING, operators: atWork };
  const started = atWork
    .flatMap((operator) => operator.evicts)
    .filter((timer) => evicts.some(({ taint }) => taint.key === timer.taint.key));
  return {
    name: `operator ${name}`,
    notices: [...leftOut, ...evicts.flatMap((timer) => tooShortNotice(timer, lagBudgetMs) ?? [])],
    needs: { operators: [name] },
    clusterNeeds: [{ operators: [name], taints: evicts.map(({ taint }) => formatTaint(taint)) }],
    timing,
    longestMs: 4 * Math.max(...started.map(({ afterMs }) => afterMs)) + 15_000,
    on({ cluster, operators: running }) {
      const relay = running.get(name)?.relay;
      const watches = (['pods', 'nodes'] as const).filter((resource) => relay?.watches[resource].count);
      const offer = { nodes: cluster.workers?.length ?? Infinity, faults: relay !== undefined, watches };
      return stepSource(offer, (random, history) => operatorMoves(random, history, offer, { name, evicts }, timing));
    },
  };
}

function huntable(name: string, { operators, cluster }: Settings): Operator {
  const operator = operatorNamed(name, operators);
  const obstacle =
    operator.evicts.length === 0
      ? `has no "evicts" in the settings, so the hunt does not know its taints. Add one such as ${EXAMPLE}`
      : whyAbsent(operator, cluster);
  if (obstacle) throw new InputError(`Operator ${name} ${obstacle}.`);
  return operator;
}

function obstacleTo({ taint, selector }: OperatorTimer): string | undefined {
  if (!selectsAnyPod(selector)) return 'no labels can satisfy its selector';
  try {
    checkApplicable(taint);
    return undefined;
  } catch {
    return 'a step cannot apply that taint. For a node that fails, write a step file with failNode';
  }
}

function tooShortNotice({ taint, afterMs }: OperatorTimer, lagBudgetMs: number): string | undefined {
  if (afterMs === 0 || afterMs >= lagBudgetMs + UNTAINT_MS) return undefined;
  return `The timer on ${formatTaint(taint)} is ${formatDuration(afterMs)}, and the operator may take ${formatDuration(lagBudgetMs)} to see an untaint. So this hunt cannot show that an untaint fails to cancel it. Make the timer longer, or --lag-budget shorter.`;
}
