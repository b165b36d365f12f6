import { type Span, union } from '../../model/history/span.js';
import { groupBy } from '../../support/group-by.js';
import { inUtc } from '../../support/moments.js';
import type { AuditSource, Evidence } from './input/records.js';

/** The logs of one API server, in order. */
export interface Server {
  logs: AuditSource[];
  covers: Span;
  /** Its requests that say nothing about nodes and pods. */
  otherEntries: number;
}

/** A time in which writes may have been made that the logs do not have. */
export interface Gap extends Span {
  reason: string;
}

export interface Coverage {
  servers: Server[];
  /** From the first entry of any log to the last. */
  whole?: Span;
  /** The part of that which every server's logs reach. */
  common?: Span;
  gaps: Gap[];
}

/** Requests that were answered together are not logged in an exact order. */
export const OVERLAP_MS = 500;
/** A server that logs reads and leases has an entry at least this often, on average. */
const BUSY_MS = 5000;
const LEASE_EVERY_MS = 10_000;
const PAUSE = { timesTheUsual: 30, leastMs: 1000, mostMs: 30_000 };

/** Which server wrote which log, and for what time the logs have every write. */
export function coverageOf(evidence: Evidence, clockSkewMs: number): Coverage {
  const servers = serversOf(evidence);
  if (servers.length === 0) return { servers, gaps: [] };
  const whole = around(servers.map(({ covers }) => covers));
  const common = { ...whole };
  for (const server of servers) {
    const [{ from, to }, marginMs] = [server.covers, longestPauseOf(server) + clockSkewMs];
    if (from > whole.from + marginMs) common.from = Math.max(common.from, from);
    if (to < whole.to - marginMs) common.to = Math.min(common.to, to);
  }
  return { servers, whole, common, gaps: [...serversNotLogged(evidence, whole), ...servers.flatMap(gapsOf)] };
}

/** Where the API servers are pods, a dump shows how many there are. The Leases show how many the logs are from. */
function serversNotLogged({ sources, pods }: Evidence, whole: Span): Gap[] {
  const logged = new Set(sources.flatMap((source) => (source.kind === 'audit-log' ? source.serverLeases : []))).size;
  const running = pods.filter(
    ({ state: { pod, node = '', owner, ready }, createdAt = Infinity }) =>
      pod === `kube-apiserver-${node}` && owner === `Node/${node}` && ready && createdAt < whole.from,
  );
  const count = new Set(running.map(({ state }) => state.node)).size;
  if (logged === 0 || logged >= count || whole.to - whole.from < 2 * LEASE_EVERY_MS) return [];
  return [{ ...whole, reason: `the dump shows ${count} API servers, and the audit logs are from ${logged}` }];
}

function around(spans: Span[]): Span {
  return spans.reduce((a, b) => ({ from: Math.min(a.from, b.from), to: Math.max(a.to, b.to) }));
}

/** A server's name, or a file's name without what rotation adds. */
function writerOf({ server, file }: AuditSource): string {
  const stem = file.replace(/-\d{4}-\d\d-\d\dT[\d.-]+\d|(\.log)?(\.\d+)?(\.gz)?$/g, '');
  return server ?? stem;
}

/** Logs that cover the same time are of different servers. Those that follow each other are taken to be of one. */
function serversOf({ sources, requests }: Evidence): Server[] {
  const kept = new Map<AuditSource, number>();
  for (const { source } of requests) kept.set(source, (kept.get(source) ?? 0) + 1);
  const logs = sources.filter((source): source is AuditSource => source.kind === 'audit-log' && !!source.covers);
  const groups = [...groupBy(logs, writerOf).values()]
    .map((group): Server => {
      const otherEntries = group.reduce((sum, log) => sum + log.entries - (kept.get(log) ?? 0), 0);
      return { logs: group, covers: around(group.flatMap(({ covers }) => covers ?? [])), otherEntries };
    })
    .sort((a, b) => a.covers.from - b.covers.from);

  const servers: Server[] = [];
  for (const group of groups) {
    const earlier = servers.findLast(({ covers }) => covers.to <= group.covers.from + OVERLAP_MS);
    if (!earlier) servers.push(group);
    else {
      earlier.logs.push(...group.logs);
      earlier.covers = around([earlier.covers, group.covers]);
      earlier.otherEntries += group.otherEntries;
    }
  }
  // The rest are copies, or the logs of API servers that serve no pods.
  return servers.filter((server) => server.logs.some((log) => kept.has(log)));
}

function longestPauseOf({ logs }: Server): number {
  const loggedMs = logs.reduce((sum, { covers }) => sum + (covers ? covers.to - covers.from : 0), 0);
  const usualMs = loggedMs / logs.reduce((sum, { entries }) => sum + entries, 0);
  return Math.min(PAUSE.mostMs, Math.max(PAUSE.leastMs, PAUSE.timesTheUsual * usualMs));
}

function gapsOf(server: Server): Gap[] {
  const { logs, covers, otherEntries } = server;
  const between = ({ from, to }: Span) => `from ${inUtc(from)} to ${inUtc(to)}`;
  const files = union(logs.flatMap((log) => log.covers ?? []));
  const missing = files
    .slice(1)
    .map(({ from }, index) => ({ from: files[index]?.to ?? from, to: from }))
    .filter(({ from, to }) => to - from > longestPauseOf(server))
    .map((span) => ({ ...span, reason: `an audit log seems to be missing: no file covers the time ${between(span)}` }));
  // A log of writes alone is silent whenever nothing changes.
  const isBusy = otherEntries > (covers.to - covers.from) / BUSY_MS;

  const within = logs.flatMap(({ file, silences, losses, incomplete }): Gap[] => [
    ...(isBusy ? silences : [])
      .filter(({ from, to }) => to - from > PAUSE.mostMs)
      .map((span) => ({ ...span, reason: `${file} has no entry ${between(span)}` })),
    // Damage at either end only makes the file shorter.
    ...losses
      .filter(({ from, to }) => Number.isFinite(to - from))
      .map((span) => ({ ...span, reason: `${file} is damaged, and lacks entries ${between(span)}` })),
    ...(incomplete && losses.length === 0 ? [{ ...covers, reason: `${file} is only a part of the audit log` }] : []),
  ]);
  return [...missing, ...within];
}
