import { API_STALL_MS } from '../../../kube/recorder/monitor.js';
import { isObject } from '../../../input/json.js';
import { overlap, type Span, union } from '../../../model/history/span.js';
import { isUsuallyQuick, isWrite, mayMatter, taintsDevices, type Target, targetOf } from './audit-filter.js';
import type { Collector } from './collector.js';
import { Coverage } from './coverage.js';
import { keyOf, type Origin } from './envelope.js';
import { timeOutsideServer } from './latency.js';
import { kindOf, textAt } from './objects.js';
import type { AuditedRequest, AuditSource } from './records.js';
import { type AuditEntry, isKept, requestOf, succeeded } from './requests.js';
import { including, timeOf } from './times.js';

export const REQUEST_URI = /"requestURI": ?"([^"]*)"(?:, ?"verb": ?"(\w+)")?/;
const ANY_WRITE = /"verb": ?"(create|update|patch|delete|deletecollection)"/;
const STAGE_TIME = /"stageTimestamp": ?"([^"]*)"/;
const RECEIVED_TIME = /"requestReceivedTimestamp": ?"([^"]*)"/;
export const AGENT = /\bkube-(controller-manager|apiserver)\/(v[\w.+-]+) \(/;
/** Most entries are not parsed, but so many at the start of a log are searched for a version. */
const SEARCHED_FOR_VERSION = 1000;
const LEASE_EVERY_MS = 1000;

interface ServerLog {
  source: AuditSource;
  coverage: Coverage;
  /** Of the entries that are not about pods or Events. */
  routine: Coverage;
  slow: Span[];
  /** OpenShift's other API servers write audit logs too, and those say nothing of nodes and pods. */
  isOfCluster?: boolean;
  lease?: AuditedRequest;
  agents: Set<string>;
}

/** The audit entries of one file, which may be from several API servers and clusters. */
export class AuditLog {
  readonly #servers = new Map<string | undefined, ServerLog>();
  #beganDamaged = false;
  /** It has entries from before Kubernetes 1.9, which do not say when a request was answered. */
  hasOldEntries = false;

  constructor(
    private readonly file: string,
    private readonly collector: Collector,
  ) {}

  get hasEntries(): boolean {
    return this.#servers.size > 0;
  }

  /** If the text of this whole entry shows that it does not matter, notes its time and answers true. */
  passesOver(text: string, uri: RegExpExecArray, origin: Origin): boolean {
    const target = targetOf(uri[1] ?? '');
    const verb = uri[2] ?? ANY_WRITE.exec(text)?.[1] ?? 'get';
    if (target && mayMatter(target, verb, text)) return false;
    const at = timeOf(STAGE_TIME.exec(text)?.[1]);
    if (at === undefined) return false;
    const isTimed = target && isUsuallyQuick(target, verb);
    if (isTimed && at - (timeOf(RECEIVED_TIME.exec(text)?.[1]) ?? at) > API_STALL_MS) return false;
    const log = this.#saw(at, target, origin);
    if (log.source.entries <= SEARCHED_FOR_VERSION) this.#sawAgent(log, AGENT.exec(text)?.[0]);
    return true;
  }

  /** `text` is the entry as it was written, if that is at hand. Throws if its body is malformed. */
  entry(entry: AuditEntry, origin: Origin, text = JSON.stringify(entry)): void {
    const at = timeOf(entry.stageTimestamp) ?? timeOf(entry.requestReceivedTimestamp);
    if (at === undefined) {
      if (!entry.timestamp) throw new TypeError('It has no time.');
      this.hasOldEntries = true;
      return;
    }
    const { collector } = this;
    const target = targetOf(entry.requestURI);
    const log = this.#saw(at, target, origin);
    this.#sawAgent(log, textAt(entry, 'userAgent'));
    if (target && isUsuallyQuick(target, entry.verb)) this.#sawAnswer(log, entry, at);
    const request =
      target && mayMatter(target, entry.verb, text) && requestOf(entry, target, log.source, collector.share);
    if (!request) return;
    if (taintsDevices(request, text)) request.taintsDevices = true;
    if (request.resource === 'events' && succeeded(request) && !request.verb.startsWith('delete')) {
      const event = entry.responseObject ?? entry.requestObject;
      if (isObject(event) && kindOf(event) === 'Event' && collector.events.saw(event, log.source, request.at))
        collector.keep(this.file);
    }
    if (!isKept(request) || repeatsLease(request, log)) return;
    if (answersWithObject(request)) {
      log.source.writes++;
      if (request.node ?? request.pod) log.source.writesWithBodies++;
    }
    collector.keep(this.file);
    collector.requests.add(entry.auditID, request);
  }

  /** Entries are missing here. Damage does not show whose they were. */
  lost(): void {
    this.#beganDamaged ||= !this.hasEntries;
    for (const { coverage } of this.#servers.values()) coverage.lost();
  }

  sources(): AuditSource[] {
    return [...this.#servers.values()]
      .filter(({ isOfCluster }) => isOfCluster)
      .map(({ source, coverage, routine, slow }) =>
        Object.assign(source, coverage.summary(), { stalls: union([...slow, ...coverage.standstills(routine)]) }),
      );
  }

  #sawAnswer({ slow }: ServerLog, { requestReceivedTimestamp, annotations }: AuditEntry, at: number): void {
    const tookMs = at - (timeOf(requestReceivedTimestamp) ?? at);
    if (tookMs <= API_STALL_MS) return;
    // One client's slow webhook does not hold up the controller.
    const from = at - tookMs + timeOutsideServer(annotations);
    if (at - from <= API_STALL_MS) return;
    const last = slow.at(-1);
    if (last && overlap(last, { from, to: at })) Object.assign(last, including(including(last, from), at));
    else {
      this.collector.keep(this.file);
      slow.push({ from, to: at });
    }
  }

  #saw(at: number, target: Target | undefined, origin: Origin): ServerLog {
    const log = this.#servers.get(keyOf(origin)) ?? this.#begin(origin);
    log.source.entries++;
    log.coverage.saw(at);
    if (target?.resource !== 'pods' && target?.resource !== 'events') log.routine.saw(at);
    log.isOfCluster ||= !!target;
    const lease = target?.resource === 'leases' && target.namespace === 'kube-system' ? target.name : undefined;
    if (lease?.startsWith('apiserver-') && !log.source.serverLeases.includes(lease)) {
      this.collector.keep(this.file);
      log.source.serverLeases.push(this.collector.share(lease));
    }
    return log;
  }

  #begin({ envelope, cluster, server }: Origin): ServerLog {
    const counts = {
      entries: 0,
      writes: 0,
      writesWithBodies: 0,
      silences: [],
      stalls: [],
      losses: [],
      serverLeases: [],
    };
    const origin = { envelope, cluster: this.collector.share(cluster), server: this.collector.share(server) };
    const source: AuditSource = { kind: 'audit-log', file: this.file, ...origin, ...counts };
    const log = { source, coverage: new Coverage(), routine: new Coverage(), slow: [], agents: new Set<string>() };
    if (this.#beganDamaged) log.coverage.lost();
    this.collector.keep(this.file);
    this.#servers.set(keyOf(origin), log);
    return log;
  }

  #sawAgent({ source, agents }: ServerLog, agent?: string): void {
    if (!agent?.startsWith('kube-') || agents.has(agent)) return;
    agents.add(this.collector.share(agent));
    const [, program, version] = AGENT.exec(agent) ?? [];
    this.collector.sawVersion(version, program === 'apiserver' ? 'api-server' : 'controller-manager', source);
  }
}

function answersWithObject(request: AuditedRequest): boolean {
  const { verb, resource, subresource = 'status' } = request;
  const isOfObject =
    resource === 'pods' ? verb !== 'deletecollection' : resource === 'nodes' && !verb.startsWith('delete');
  return isOfObject && subresource === 'status' && isWrite(verb) && succeeded(request);
}

function repeatsLease(request: AuditedRequest, log: ServerLog): boolean {
  if (request.resource !== 'leases') return false;
  const { lease } = log;
  const isAlike = lease && lease.holder === request.holder && lease.status === request.status;
  if (isAlike && Math.abs(request.at - lease.at) < LEASE_EVERY_MS) return true;
  log.lease = request;
  return false;
}
