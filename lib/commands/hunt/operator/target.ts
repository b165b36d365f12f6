import { type Operator, operatorNamed, operatorsAtWork, whyAbsent } from '../../../cluster/operators/operator.js';
import { ANY_KEY, isStartedBy, type OperatorTimer, triggerOf } from '../../../model/history/operators.js';
import { formatTaint } from '../../../model/kubernetes/taint.js';
import type { Settings } from '../../../settings/settings.js';
import { checkApplicable } from '../../../script/verbs/node.js';
import { formatDuration } from '../../../support/duration.js';
import { InputError } from '../../../support/input-error.js';
import { stepSource } from '../generate.js';
import { type HuntTarget, PLAIN_TIMING } from '../target.js';
import type { HuntedTimer } from './draft.js';
import { selectsAnyPod } from './labels.js';
import { operatorMoves, simplestHistories } from './moves.js';

/** The time from a taint to the soonest untaint, with some to spare. */
const UNTAINT_MS = 250;
/** For a timer that a taint with any key starts. */
const SOME_KEY = 'example.com/maintenance';
const EXAMPLE = "{ taint: 'storage/failed:NoSchedule', after: 3s, selector: app=store }";
const ADVICE =
  'Correct its "evicts" in the settings: the taint, "after", the selector, and "pollsEvery" if it polls. If it skips bare pods or a cluster of one node, write a step file that passes, and use "evictest hunt FILE".';

/** An operator of the settings file. Throws if it cannot be hunted in. */
export function operatorTarget(name: string, settings: Settings): HuntTarget {
  const { operators, timeScale, lagBudgetMs } = settings;
  const { evicts: written } = huntable(name, settings);
  if (timeScale !== 1)
    throw new InputError("--time-scale does not go with --operator: it cannot change the operator's own timers.");
  const leftOut = written.flatMap((timer) => {
    const obstacle = obstacleTo(timer);
    return obstacle ? `The hunt leaves out the timer on ${triggerOf(timer)}: ${obstacle}.` : [];
  });
  const evicts = written.flatMap(({ taint, ...timer }): HuntedTimer[] =>
    !taint || obstacleTo({ taint, ...timer })
      ? []
      : [{ ...timer, taint: taint.key === ANY_KEY ? { ...taint, key: SOME_KEY } : taint }],
  );
  if (evicts.length === 0)
    throw new InputError([`Operator ${name} has no timer that a hunt can start.`, ...leftOut].join(' '));

  const atWork = operatorsAtWork(operators, [name]);
  const timing = { ...PLAIN_TIMING, operators: atWork };
  const started = atWork
    .flatMap((operator) => operator.evicts)
    .filter((timer) => evicts.some(({ taint }) => taint.key === timer.taint?.key || isStartedBy(timer, taint)));
  return {
    name: `operator ${name}`,
    notices: [...leftOut, ...evicts.flatMap((timer) => tooShortNotice(timer, lagBudgetMs) ?? [])],
    needs: { operators: [name] },
    clusterNeeds: [{ operators: [name], taints: evicts.map(({ taint }) => formatTaint(taint)) }],
    timing,
    longestMs: 4 * Math.max(...started.map(({ afterMs, pollMs = 0 }) => afterMs + pollMs)) + 15_000,
    description: {
      simplest: simplestHistories({ name, evicts }, timing),
      advice: ADVICE,
    },
    on({ cluster, operators: running }) {
      const relay = running.get(name)?.relay;
      const watches = (['pods', 'nodes'] as const).filter((resource) => relay?.watches.of(resource).length);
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

function obstacleTo({ taint, selector, unlessTolerated }: OperatorTimer): string | undefined {
  if (!selectsAnyPod(selector)) return 'no labels can satisfy its selector';
  if (!taint) return 'it makes no node fail. Write a step file with failNode';
  if (unlessTolerated && taint.effect === 'NoExecute') return 'Kubernetes evicts those pods at once';
  try {
    checkApplicable(taint);
    return undefined;
  } catch {
    return 'a step cannot apply that taint. For a node that fails, write a step file with failNode';
  }
}

function tooShortNotice({ taint, afterMs, pollMs = 0 }: HuntedTimer, lagBudgetMs: number): string | undefined {
  if (afterMs === 0 || afterMs >= lagBudgetMs + pollMs + UNTAINT_MS) return undefined;
  return `The timer on ${formatTaint(taint)} is ${formatDuration(afterMs)}, and the operator may take ${formatDuration(lagBudgetMs + pollMs)} to see an untaint. So this hunt cannot show that an untaint fails to cancel it. Make the timer longer, or --lag-budget shorter.`;
}
