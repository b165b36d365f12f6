import { gunzipSync } from 'node:zlib';
import { isObject, type JsonObject, objectsIn } from '../../../input/json.js';
import { clusterNamed, type Unwrapped } from './envelope.js';
import { MAX_RECORD } from './limits.js';
import { numberAt, textAt } from './objects.js';
import { timeOf } from './times.js';

/** Logs Insights puts the account before the log group. */
const LOG_GROUP = /^(?:(\d+):)?\/aws\/eks\/([^/]+)\/cluster$/;
const GZIP_IN_BASE64 = 'H4sI';

/** The lines in an event of CloudWatch Logs, in a record of a subscription, or in a row of Logs Insights. */
export function fromCloudWatch(value: JsonObject): Unwrapped[] | undefined {
  const packed = textAt(value, 'awslogs', 'data') ?? textAt(value, 'Data');
  if (packed?.startsWith(GZIP_IN_BASE64)) {
    const text = gunzipSync(Buffer.from(packed, 'base64'), { maxOutputLength: MAX_RECORD }).toString();
    return objectsIn([JSON.parse(text)]).flatMap((record) => linesOfSubscription(record) ?? []);
  }
  const line = lineOfInsights(value) ?? lineOfEvent(value);
  return line ? [line] : linesOfSubscription(value);
}

/** `aws logs get-query-results` gives a row as a list of its fields. */
export function rowOfInsights(list: unknown[]): JsonObject | undefined {
  if (textAt(list[0], 'field') === undefined) return undefined;
  return Object.fromEntries(objectsIn(list).map(({ field, value }) => [String(field), value]));
}

function clusterOf(logGroup = '', owner?: string): string | undefined {
  const [, account = owner, name] = LOG_GROUP.exec(logGroup) ?? [];
  return clusterNamed(name, account);
}

function lineOfEvent(event: JsonObject): Unwrapped | undefined {
  const [content, sentAt] = [textAt(event, 'message'), numberAt(event, 'timestamp')];
  const [cluster, server] = [clusterOf(textAt(event, 'logGroupName')), textAt(event, 'logStreamName')];
  return content !== undefined && (sentAt ?? server)
    ? { envelope: 'eks', cluster, server, content, sentAt }
    : undefined;
}

function linesOfSubscription(record: JsonObject): Unwrapped[] | undefined {
  if (!Array.isArray(record.logEvents)) return undefined;
  const cluster = clusterOf(textAt(record, 'logGroup'), textAt(record, 'owner'));
  const server = textAt(record, 'logStream');
  return objectsIn(record.logEvents).map((event) => {
    const [content = '', sentAt] = [textAt(event, 'message'), numberAt(event, 'timestamp')];
    return { envelope: 'eks', cluster, server, content, sentAt };
  });
}

function lineOfInsights(row: JsonObject): Unwrapped | undefined {
  const content = row['@message'];
  if (typeof content !== 'string' && !isObject(content)) return undefined;
  // Its times are in UTC, and do not say so.
  const sentAt = timeOf(textAt(row, '@timestamp')?.replace(/Z?$/, 'Z'));
  const [cluster, server] = [clusterOf(textAt(row, '@log')), textAt(row, '@logStream')];
  return { envelope: 'eks', cluster, server, content, sentAt };
}
