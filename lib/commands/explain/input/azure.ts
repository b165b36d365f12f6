import { isObject, type JsonObject, objectsIn, valueAt } from '../../../input/json.js';
import { clusterNamed, type Unwrapped } from './envelope.js';
import { textAt } from './objects.js';
import { timeOf } from './times.js';

const RESOURCE_ID = /^\/subscriptions\/([^/]+)\/resourcegroups\/([^/]+)\/providers\/[^/]+\/[^/]+\/([^/]+)$/;

/** The lines in a diagnostic record of Azure Monitor, in a row of Log Analytics, or in the answer to a query. */
export function fromAzure(value: JsonObject): Unwrapped[] | undefined {
  if (Array.isArray(value.tables))
    return objectsIn(value.tables)
      .flatMap(rowsOf)
      .flatMap((row) => lineOf(row) ?? []);
  const line = lineOf(value);
  return line && [line];
}

function rowsOf({ columns, rows }: JsonObject): JsonObject[] {
  const names = objectsIn(columns).map(({ name }) => String(name));
  return (Array.isArray(rows) ? rows : []).map((row) =>
    Object.fromEntries(names.map((name, index) => [name, valueAt(row, [index])])),
  );
}

function lineOf(row: JsonObject): Unwrapped | undefined {
  // The table AzureDiagnostics has at most 500 columns, and keeps further fields together.
  const fields = row.properties ?? objectIn(row.AdditionalFields);
  const content = row.AuditId
    ? entryOf(row)
    : (cellOf(row.log_s) ?? valueAt(fields, ['log']) ?? (row.PodName ? row.Message : undefined));
  if (typeof content !== 'string' && !isObject(content)) return undefined;
  const server = cellOf(row.PodName) ?? cellOf(row.pod_s) ?? textAt(fields, 'pod');
  return { envelope: 'aks', cluster: clusterOf(row), server, content, sentAt: timeOf(row.time ?? row.TimeGenerated) };
}

/** The tables AKSAudit and AKSAuditAdmin have a column for each field of an entry. */
function entryOf(row: JsonObject): JsonObject {
  return {
    auditID: row.AuditId,
    stage: row.Stage,
    requestURI: row.RequestUri,
    verb: row.Verb,
    user: objectIn(row.User),
    userAgent: cellOf(row.UserAgent),
    objectRef: objectIn(row.ObjectRef),
    responseStatus: objectIn(row.ResponseStatus),
    requestObject: objectIn(row.RequestObject),
    responseObject: objectIn(row.ResponseObject),
    requestReceivedTimestamp: row.RequestReceivedTime,
    stageTimestamp: row.StageReceivedTime,
    annotations: objectIn(row.Annotations),
  };
}

/** `az` prints an empty cell as `None`. */
function cellOf(cell: unknown): string | undefined {
  return typeof cell === 'string' && cell !== '' && cell !== 'None' ? cell : undefined;
}

/** A query gives a dynamic column as text. In place of a body that was too large, Azure writes a few words. */
function objectIn(cell: unknown): JsonObject | undefined {
  const value: unknown = typeof cell === 'string' && cell.startsWith('{') ? JSON.parse(cell) : cell;
  return isObject(value) ? value : undefined;
}

/** Azure writes a resource's ID in upper case in one column, and in lower case in another. */
function clusterOf(row: JsonObject): string | undefined {
  const id = cellOf(row._ResourceId) ?? cellOf(row.ResourceId) ?? cellOf(row.resourceId) ?? '';
  const [, subscription, group, name = cellOf(row.Resource)?.toLowerCase()] = RESOURCE_ID.exec(id.toLowerCase()) ?? [];
  return clusterNamed(name, subscription, group);
}
