// An audit log as the clouds' tools export it. Each takes its entries, and the cluster's name and place.
import { gzipSync } from 'node:zlib';

const pretty = (value) => `${JSON.stringify(value, null, 2)}\n`;
const lines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join('');
const inPairs = (entries) => entries.flatMap((_, index) => (index % 2 ? [] : [entries.slice(index, index + 2)]));
const STREAM = 'kube-apiserver-audit-a1';

export const gkeEntry = (entry, name, place = 'acme') => ({
  insertId: entry.auditID,
  protoPayload: {
    authenticationInfo: { principalEmail: entry.user.username },
    methodName: `io.k8s.core.v1.${entry.objectRef.resource}.${entry.verb}`,
    requestMetadata: { callerSuppliedUserAgent: entry.userAgent },
    resourceName: entry.requestURI.replace('/api', 'core').replace(/\?.*/, ''),
    response: entry.responseObject,
    status: {},
  },
  labels: entry.annotations,
  resource: { type: 'k8s_cluster', labels: { cluster_name: name, location: 'us-east1', project_id: place } },
  timestamp: entry.stageTimestamp,
});

const resourceId = (name, place = 'team') =>
  `/subscriptions/1/resourcegroups/${place}/providers/microsoft.containerservice/managedclusters/${name}`;

const auditRow = (entry, name, place) => ({
  Annotations: entry.annotations ?? null,
  AuditId: entry.auditID,
  Level: entry.level,
  ObjectRef: entry.objectRef ?? null,
  PodName: 'api-0',
  RequestObject: entry.requestObject ?? 'skipped-too-big-size-object',
  RequestReceivedTime: entry.requestReceivedTimestamp,
  RequestUri: entry.requestURI,
  ResponseObject: entry.responseObject ?? null,
  ResponseStatus: entry.responseStatus,
  Stage: entry.stage,
  StageReceivedTime: entry.stageTimestamp,
  TimeGenerated: entry.stageTimestamp,
  User: entry.user,
  UserAgent: entry.userAgent,
  Verb: entry.verb,
  _ResourceId: resourceId(name, place),
});

const diagnosticsRow = (entry, name, place) => ({
  Category: 'kube-audit',
  Message: '',
  ResourceId: resourceId(name, place).toUpperCase(),
  TimeGenerated: entry.stageTimestamp,
  log_s: `${JSON.stringify(entry)}\n`,
  pod_s: 'api-0',
});

const asText = (cell) => (cell && typeof cell === 'object' ? JSON.stringify(cell) : cell);
const byAz = (row) => Object.fromEntries(Object.entries(row).map(([key, cell]) => [key, asText(cell) ?? 'None']));
const asTables = (rows) => ({
  tables: [
    {
      name: 'PrimaryResult',
      columns: Object.keys(rows[0]).map((name) => ({ name })),
      rows: rows.map((row) => Object.values(row).map(asText)),
    },
  ],
});

const insightsRow = (entry, name, place = '111') => ({
  '@timestamp': entry.stageTimestamp.slice(0, 23).replace('T', ' '),
  '@message': entry,
  '@logStream': STREAM,
  '@log': `${place}:/aws/eks/${name}/cluster`,
});

export const insightsAnswer = (entries, name, place) => ({
  results: entries.map((entry) =>
    Object.entries(insightsRow(entry, name, place)).map(([field, value]) => ({ field, value: asText(value) })),
  ),
  statistics: { recordsMatched: entries.length },
  status: 'Complete',
});

const subscription = (entries, name, place = '111') =>
  inPairs(entries).map((pair) => ({
    messageType: 'DATA_MESSAGE',
    owner: place,
    logGroup: `/aws/eks/${name}/cluster`,
    logStream: STREAM,
    logEvents: pair.map((entry) => ({ timestamp: Date.parse(entry.stageTimestamp), message: JSON.stringify(entry) })),
  }));

const quoted = (cell) => `"${(asText(cell) ?? '').replaceAll('"', '""')}"`;
const asCsv = (rows) =>
  [Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => `${cells.map(quoted).join()}\r\n`).join('');

/** Azure's portal gives CSV, with its times as a browser writes them in this language. */
export function fromPortal(entries, name, place, language = 'en-US') {
  const fields = { year: 'numeric', month: 'numeric', day: 'numeric', hour: 'numeric', minute: '2-digit' };
  const options = { ...fields, second: '2-digit', fractionalSecondDigits: 3, timeZone: 'UTC' };
  const shown = ([column, cell]) =>
    column.includes('Time') ? [`${column} [UTC]`, new Date(cell).toLocaleString(language, options)] : [column, cell];
  return asCsv(entries.map((entry) => Object.fromEntries(Object.entries(auditRow(entry, name, place)).map(shown))));
}

export const CSV_EXPORTS = {
  "the table AzureDiagnostics, from the portal's CSV": (...log) => `\uFEFF${asCsv(each(diagnosticsRow)(...log))}`,
  "Logs Insights' CSV": (...log) => asCsv(each(insightsRow)(...log)),
};

const CONTROL_MESSAGE = {
  messageType: 'CONTROL_MESSAGE',
  owner: 'CloudwatchLogs',
  logGroup: '',
  logStream: '',
  logEvents: [{ id: '', timestamp: 1, message: 'Checking the destination.' }],
};

const each = (toRow) => (entries, name, place) => entries.map((entry) => toRow(entry, name, place));
const packed = (record) => gzipSync(JSON.stringify(record));

export const EXPORTS = {
  'the table AKSAudit': (...log) => pretty(each(auditRow)(...log)),
  'the table AKSAudit, as az prints it': (...log) => pretty(each(auditRow)(...log).map(byAz)),
  'the table AKSAudit, one row a line': (...log) => lines(each(auditRow)(...log)),
  "the table AKSAudit, from Log Analytics' API": (...log) => `${JSON.stringify(asTables(each(auditRow)(...log)))}\n`,
  'the table AzureDiagnostics': (...log) => pretty(each(diagnosticsRow)(...log)),
  'the table AzureDiagnostics, with its columns full': (...log) =>
    pretty(
      each(diagnosticsRow)(...log).map(({ log_s, pod_s, ...row }) =>
        byAz({ ...row, log_s: null, AdditionalFields: { log: log_s, pod: pod_s } }),
      ),
    ),
  "Logs Insights' console": (...log) => pretty(each(insightsRow)(...log)),
  "Logs Insights' console, one row a line": (...log) => lines(each(insightsRow)(...log)),
  'aws logs get-query-results': (...log) => pretty(insightsAnswer(...log)),
  'aws logs get-query-results --query results': (...log) => `${JSON.stringify(insightsAnswer(...log).results)}\n`,
  'a subscription, with its records joined': (...log) =>
    [CONTROL_MESSAGE, ...subscription(...log)].map((record) => JSON.stringify(record)).join(''),
  'a subscription, as Firehose compresses it twice': (...log) =>
    gzipSync(Buffer.concat(subscription(...log).map(packed))),
  'a subscription, from aws kinesis get-records': (...log) =>
    pretty({ Records: subscription(...log).map((record) => ({ Data: packed(record).toString('base64') })) }),
};

export const fromGke = (...log) => pretty(each(gkeEntry)(...log).reverse());
