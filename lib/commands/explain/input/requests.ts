import { isObject, type JsonObject, objectsIn, valueAt } from '../../../input/json.js';
import {
  EVICTING_USERS,
  isControllerManager,
  isDeviceResource,
  isWorkload,
  isWrite,
  NODE_CONTROLLER,
  type Target,
} from './audit-filter.js';
import { isNamedBy } from './envelope.js';
import {
  deviceRecordOf,
  kindOf,
  nodeRecordOf,
  numberAt,
  podRecordOf,
  type Share,
  textAt,
  workloadOf,
} from './objects.js';
import type { AuditedRequest, AuditSource } from './records.js';
import { timeOf } from './times.js';

/** An entry of `audit.k8s.io/v1`. */
export type AuditEntry = JsonObject & { auditID: string; verb: string; requestURI: string };

export function isAuditEntry(value: JsonObject): value is AuditEntry {
  return [value.auditID, value.verb, value.requestURI].every((field) => typeof field === 'string');
}

export function succeeded({ status = 0 }: AuditedRequest): boolean {
  return status >= 200 && status < 300;
}

/** What is kept of an entry, or nothing if it is a dry run. Throws if its body is malformed. */
export function requestOf(
  entry: AuditEntry,
  target: Target,
  source: AuditSource,
  share: Share,
): AuditedRequest | undefined {
  const { requestObject: sent, responseObject: answer, requestURI: uri } = entry;
  const query = uri.includes('?') ? new URLSearchParams(uri.slice(uri.indexOf('?'))) : undefined;
  const options = target.subresource === 'eviction' ? valueAt(sent, ['deleteOptions']) : sent;
  if (query?.has('dryRun') || valueAt(options, ['dryRun', 0])) return undefined;

  const [loggedAt, isAnswered] = [timeOf(entry.stageTimestamp), entry.stage !== 'RequestReceived'];
  const [user = '', impersonated] = [textAt(entry, 'user', 'username'), textAt(entry, 'impersonatedUser', 'username')];
  const request: AuditedRequest = {
    source,
    at: timeOf(entry.requestReceivedTimestamp) ?? loggedAt ?? 0,
    answeredAt: isAnswered ? loggedAt : undefined,
    verb: share(entry.verb) as AuditedRequest['verb'],
    resource: share(target.resource),
    subresource: share(target.subresource),
    namespace: share(target.namespace),
    name: share(target.name ?? textAt(answer, 'metadata', 'name') ?? textAt(entry, 'objectRef', 'name')),
    uid: share(
      textAt(entry, 'objectRef', 'uid') ??
        textAt(options, 'preconditions', 'uid') ??
        (target.subresource === 'binding' ? textAt(sent, 'metadata', 'uid') : undefined),
    ),
    user: share(impersonated ?? user),
    agent: share(textAt(entry, 'userAgent')),
    fieldManager: share(query?.get('fieldManager') ?? undefined),
    status: isAnswered ? numberAt(entry, 'responseStatus', 'code') : undefined,
  };
  if (impersonated) request.impersonator = share(user);
  if (numberAt(entry, 'responseStatus', 'details', 'retryAfterSeconds')) request.asksToWait = true;
  const grace = numberAt(options, 'gracePeriodSeconds') ?? Number(query?.get('gracePeriodSeconds') ?? NaN);
  if (Number.isFinite(grace)) request.gracePeriodSeconds = grace;
  if (target.subresource === 'binding') request.boundTo = share(textAt(sent, 'target', 'name'));
  if (entry.verb === 'deletecollection' && (query?.get('labelSelector') || query?.get('fieldSelector')))
    request.selective = true;
  if (entry.verb === 'list' || entry.verb === 'watch')
    request.resourceVersion = share(query?.get('resourceVersion') ?? '');
  if (entry.verb === 'watch' && query?.get('sendInitialEvents') === 'true') request.verb = 'list';
  if (isWrite(entry.verb) && succeeded(request) && isObject(answer)) addAnswer(request, answer, share);
  return request;
}

function addAnswer(request: AuditedRequest, answer: JsonObject, share: Share): void {
  const [kind, { resource }] = [kindOf(answer), request];
  if (kind === 'Node') request.node = nodeRecordOf(answer, share);
  else if (kind === 'Pod') request.pod = podRecordOf(answer, share);
  else if (answer.kind === 'PodList') request.pods = objectsIn(answer.items).map((pod) => podRecordOf(pod, share));
  else if (answer.kind === 'Lease') request.holder = share(textAt(answer, 'spec', 'holderIdentity') ?? '');
  else if (isWorkload(resource)) request.workload = workloadOf(answer, share);
  else if (isDeviceResource(resource) && answer.kind !== 'Status')
    request.devices = (request.verb === 'deletecollection' ? objectsIn(answer.items) : [answer]).map((object) =>
      deviceRecordOf(resource, object, share),
    );
}

/** The rest of the choice that `mayMatter` began. */
export function isKept({ verb, resource, name, user, agent = '', workload }: AuditedRequest): boolean {
  if (verb === 'get') return EVICTING_USERS.includes(user);
  if (resource === 'events') return user === NODE_CONTROLLER;
  if (!isWrite(verb)) return isControllerManager(user) || isControllerManager(agent);
  if (resource === 'leases') return name === 'kube-controller-manager';
  return !isWorkload(resource) || !!workload;
}

/** Makes one request of its stages, and of its copies in several files. */
export class Requests {
  readonly #byId = new Map<string, AuditedRequest>();

  add(auditId: string, request: AuditedRequest): void {
    const known = this.#byId.get(auditId);
    if (!known) this.#byId.set(auditId, request);
    // A client may choose the ID, and so send it again, also to another cluster.
    else if (!isSame(known, request)) this.add(`${auditId} ${request.at}`, request);
    else if (tellsMore(request, known)) this.#byId.set(auditId, request);
  }

  all(): AuditedRequest[] {
    return [...this.#byId.values()].sort((a, b) => a.at - b.at);
  }
}

function isSame(a: AuditedRequest, b: AuditedRequest): boolean {
  const isOtherStage = a.answeredAt === undefined || b.answeredAt === undefined;
  const [one, other] = [a.source.cluster, b.source.cluster];
  if (one && other && !isNamedBy(one, other) && !isNamedBy(other, one)) return false;
  return a.verb === b.verb && a.resource === b.resource && (a.at === b.at || isOtherStage);
}

function tellsMore(request: AuditedRequest, known: AuditedRequest): boolean {
  const hasBody = ({ node, pod, pods, devices }: AuditedRequest) => !!(node ?? pod ?? pods ?? devices);
  return (request.answeredAt ?? Infinity) < (known.answeredAt ?? Infinity) || (hasBody(request) && !hasBody(known));
}
