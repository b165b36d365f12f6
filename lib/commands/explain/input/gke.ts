import { type JsonObject, valueAt } from '../../../input/json.js';
import { clusterNamed, type Unwrapped } from './envelope.js';
import { latencyIn } from './latency.js';
import { numberAt, textAt } from './objects.js';
import { timeOf } from './times.js';

/** By gRPC status code. */
const HTTP_STATUSES = [200, 499, 500, 400, 504, 404, 409, 403, 429, 400, 409, 400, 501, 500, 503, 500, 401];

/** An entry of Google's Cloud Audit Logs as Kubernetes would have logged it, if it is about Kubernetes' API. */
export function fromGke(entry: JsonObject): Unwrapped[] | undefined {
  const { protoPayload: payload, timestamp, labels } = entry;
  const [method, path] = [textAt(payload, 'methodName'), textAt(payload, 'resourceName')];
  if (!method?.startsWith('io.k8s.') || !path) return undefined;
  const [verb, response] = [method.slice(method.lastIndexOf('.') + 1), valueAt(payload, ['response'])];
  // There is no query to show a dry run, but an object that was not stored has no resourceVersion.
  const isDryRun =
    verb === 'create' && textAt(response, 'metadata', 'uid') && !textAt(response, 'metadata', 'resourceVersion');
  const [answeredAt, tookMs] = [timeOf(timestamp), latencyIn(labels, 'total')];
  const content = {
    auditID: textAt(entry, 'operation', 'id') ?? textAt(entry, 'insertId') ?? '',
    requestURI: `${path.startsWith('core/') ? path.replace('core', '/api') : `/apis/${path}`}${isDryRun ? '?dryRun' : ''}`,
    verb,
    user: { username: textAt(payload, 'authenticationInfo', 'principalEmail') },
    userAgent: textAt(payload, 'requestMetadata', 'callerSuppliedUserAgent'),
    responseStatus: { code: numberAt(response, 'code') ?? HTTP_STATUSES[numberAt(payload, 'status', 'code') ?? 0] },
    requestObject: valueAt(payload, ['request']),
    responseObject: response,
    requestReceivedTimestamp: answeredAt && tookMs ? new Date(answeredAt - tookMs).toISOString() : undefined,
    stageTimestamp: timestamp,
    annotations: labels,
  };
  const label = (name: string) => textAt(entry, 'resource', 'labels', name);
  const cluster = clusterNamed(label('cluster_name'), label('project_id'), label('location'));
  return [{ envelope: 'gke', cluster, content }];
}
