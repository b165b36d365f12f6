import type { Scenario } from '../../script/scenario.js';
import type { Settings } from '../../settings/settings.js';

const USUAL_SECONDS = 10;
/** Reserving a real node, starting pods on it and letting it rest. */
const OVERHEAD_SECONDS = 4;

/** Longest first, and by id among equals, so that the order is the same on every machine. */
export function longestFirst(scenarios: readonly Scenario[]): Scenario[] {
  const secondsOf = ({ seconds = USUAL_SECONDS }: Scenario) => seconds;
  return scenarios.toSorted((a, b) => secondsOf(b) - secondsOf(a) || (a.id < b.id ? -1 : 1));
}

/** Each scenario goes to the shard with the least work so far. Work is counted as on kind, where it matters most. */
export function shardOf(scenarios: readonly Scenario[], shard: Settings['shard']): Scenario[] {
  if (!shard) return [...scenarios];
  const loads = Array.from({ length: shard.count }, () => 0);
  const chosen = new Set<Scenario>();
  for (const scenario of longestFirst(scenarios)) {
    const {
      seconds = USUAL_SECONDS,
      needs: { alone, nodes = 1, maxNodes = nodes },
    } = scenario;
    const lightest = loads.indexOf(Math.min(...loads));
    loads[lightest] = (loads[lightest] ?? 0) + (seconds + OVERHEAD_SECONDS) * (alone || maxNodes > 1 ? 2 : 1);
    if (lightest === shard.index - 1) chosen.add(scenario);
  }
  return scenarios.filter((scenario) => chosen.has(scenario));
}
