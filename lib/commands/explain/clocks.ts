import type { Span } from '../../model/history/span.js';
import type { Server } from './servers.js';
import type { AuditedRequest, Source } from './input/records.js';

/** How far the clock of each log's server is ahead of the first server's. A log that is not listed is not ahead. */
export type Offsets = ReadonlyMap<Source, number>;

export interface Clocks {
  likeliest: Offsets;
  /** What else the logs allow. A verdict holds only if it is the same with each. */
  possible: { offsets: Offsets; fromLikeliestMs: number }[];
  /** For each server but the first. */
  ranges: Span[];
  /** One log has its writes in an order that its times contradict, by this much. */
  disorderMs: number;
}

const STEP_MS = 1000;
const MOST_STEPS = 4;

/**
 * All servers take resourceVersions from one counter. So a write with a lower version was received before one with a
 * higher version was answered, and each such pair limits how far apart two clocks can be. Where the logs show no
 * versions, the limit is `skewMs`.
 */
export function clocksOf(servers: Server[], requests: AuditedRequest[], skewMs: number): Clocks {
  const { mostAhead, disorderMs } = limitsOf(servers, requests);
  const ranges = servers.slice(1).map((_, index): Span => {
    const [least, most] = [-(mostAhead[0]?.[index + 1] ?? Infinity), mostAhead[index + 1]?.[0] ?? Infinity];
    // Clocks drift, so over hours the limits can cross.
    if (least > most) return { from: most, to: least };
    const nearest = Math.min(Math.max(0, least), most);
    return { from: Math.max(least, nearest - skewMs), to: Math.min(most, nearest + skewMs) };
  });
  const likeliest = ranges.map(({ from, to }) => (from <= 0 && to >= 0 ? 0 : (from + to) / 2));
  const offsetsOf = (offsets: number[]): Offsets =>
    new Map(servers.slice(1).flatMap(({ logs }, index) => logs.map((log) => [log, offsets[index] ?? 0] as const)));

  const possible = ranges.flatMap(({ from, to }, index) => {
    const best = likeliest[index] ?? 0;
    return [from - best, to - best]
      .flatMap((reachMs) => {
        const steps = Math.min(MOST_STEPS, Math.ceil(Math.abs(reachMs) / STEP_MS));
        return Array.from({ length: steps }, (_, step) => (reachMs * (step + 1)) / steps);
      })
      .map((ms) => ({ offsets: offsetsOf(likeliest.with(index, best + ms)), fromLikeliestMs: Math.abs(ms) }));
  });
  return { likeliest: offsetsOf(likeliest), possible, ranges, disorderMs };
}

/** `mostAhead[a][b]` is the most by which the clock of server a can be ahead of that of server b. */
function limitsOf(servers: Server[], requests: AuditedRequest[]): { mostAhead: number[][]; disorderMs: number } {
  const serverOf = new Map(servers.flatMap(({ logs }, index) => logs.map((log) => [log, index] as const)));
  const versionOf = ({ node, pod }: AuditedRequest) => (node ?? pod)?.resourceVersion ?? 0;
  const writes = requests.filter(versionOf).sort((a, b) => versionOf(a) - versionOf(b));
  const mostAhead = servers.map(() => servers.map(() => Infinity));
  const [changedAt, createdAt] = [servers.map(() => -Infinity), servers.map(() => -Infinity)];
  const states = new Map<string, string>();
  let disorderMs = 0;

  for (const write of writes) {
    const { source, at, answeredAt = Infinity, verb, node, pod } = write;
    const server = serverOf.get(source) ?? 0;
    mostAhead[server] = changedAt.map((earlier, other) =>
      Math.min(mostAhead[server]?.[other] ?? Infinity, answeredAt - earlier),
    );
    if (source.envelope !== 'gke') disorderMs = Math.max(disorderMs, (createdAt[server] ?? -Infinity) - answeredAt);
    // A write that changes nothing, and some DELETEs, are answered with an old version. They do not show when it was made.
    const [key, state] = [pod?.state.uid ?? node?.state.node ?? '', JSON.stringify(node?.state.taints ?? pod?.state)];
    if (verb === 'create') createdAt[server] = Math.max(createdAt[server] ?? at, at);
    if (verb === 'create' || (verb !== 'delete' && !pod?.state.deleting && (states.get(key) ?? state) !== state))
      changedAt[server] = Math.max(changedAt[server] ?? at, at);
    if (servers.length > 1) states.set(key, state);
  }
  return { mostAhead, disorderMs };
}
