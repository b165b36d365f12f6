import { isObject, type JsonObject } from '../../../input/json.js';
import { InputError } from '../../../support/input-error.js';
import { mayMatter, targetOf } from './audit-filter.js';
import { AuditLog, REQUEST_URI } from './audit-log.js';
import { fromCloudWatch, rowOfInsights } from './aws.js';
import { fromAzure } from './azure.js';
import type { Collector } from './collector.js';
import { ControllerLog } from './controller-log.js';
import { Dump } from './dump.js';
import { keyOf, type Origin, type Unwrapped } from './envelope.js';
import { type Cause, FileProblems } from './file-problems.js';
import { fromGke } from './gke.js';
import { LIST_KEYS } from './json-splitter.js';
import { numberAt, textAt } from './objects.js';
import type { Source } from './records.js';
import { isAuditEntry } from './requests.js';
import { timeOf } from './times.js';

const IN_FILE: Origin = { envelope: 'file' };
/** An entry with its keys in the API server's order, where no other object begins before its URL. */
const USUAL_START = new RegExp(`^[^{"[]*\\{[^{[]*?${REQUEST_URI.source}`);
const ENTRY_START = /(?=\{"kind": ?"Event", ?"apiVersion": ?"audit\.)/;
/** The entry is in a list, or in an envelope that has it as an object. */
const WRAPPING_BEFORE = new RegExp(`^\\s*\\[\\s*\\{|"(${LIST_KEYS.join('|')})": ?\\[|"(@message|log)": ?\\{`);
const EVIDENCE = /\b(auditID|AuditId|protoPayload|nodeInfo|involvedObject|nodeName|containers)\\?"?:/;

/** Takes the entries of one file out of their envelopes, and hands each to the reader of its kind. */
export class EntryReader {
  /** The number of the line that is being read. */
  line = 1;
  readonly #audit: AuditLog;
  readonly #dump: Dump;
  /** By the stream or the pod that an envelope names. */
  readonly #logs = new Map<string | undefined, ControllerLog>();
  readonly #problems: FileProblems;
  #hasDamagedEvidence = false;
  #rowsOfQuery = 0;

  constructor(
    private readonly file: string,
    private readonly collector: Collector,
  ) {
    this.#audit = new AuditLog(file, collector);
    this.#dump = new Dump(file, collector);
    this.#problems = new FileProblems(file);
  }

  /** Answers whether the line holds audit entries, each whole on that line and perhaps behind a prefix. */
  auditLine(line: string, origin?: Origin): boolean {
    const usual = USUAL_START.exec(line);
    const uri = usual ?? REQUEST_URI.exec(line);
    if (!uri || (!usual && WRAPPING_BEFORE.test(line.slice(0, uri.index)))) return false;
    const start = line.indexOf('{');
    const prefix = line.slice(0, Math.max(0, start));
    const from = origin ?? originOf(prefix);
    const beginsWell =
      !!usual || (start >= 0 && !prefix.includes('"') && line.lastIndexOf('{"kind"', uri.index) <= start);
    // A line that was cut may have the next entry right behind it. The search is quickest for a rare first letter.
    if (beginsWell && !line.includes('URI":', uri.index + uri[0].length)) {
      const text = start === 0 && line.endsWith('}') ? line : entryIn(line);
      if (!text.endsWith('}') || !this.#audit.passesOver(text, uri, from)) this.record(text, JSON.parse, from);
    } else {
      for (const piece of line.split(ENTRY_START))
        if (/["{]/.test(piece)) this.record(entryIn(piece), JSON.parse, from);
    }
    return true;
  }

  /** Answers whether it is a line of a Kubernetes program's log. */
  logLine(line: string, pod?: string): boolean {
    return this.#logOf({ server: pod }).line(line);
  }

  record(text: string, parse: (text: string) => unknown, origin = IN_FILE): void {
    let cause: Cause = 'cut';
    try {
      const value = parse(text);
      cause = 'malformed';
      this.#value(value, origin, text);
    } catch (error) {
      if (error instanceof InputError && cause === 'malformed') throw error;
      this.damaged(cause, text);
    }
  }

  /** A line that seems to be part of some JSON. Many programs log objects, so only an audit entry counts as evidence. */
  strayLine(line: string): void {
    this.damaged('cut', line.includes('"auditID"') ? line : '');
  }

  /** `text` is what is left of the entry. */
  damaged(cause: Cause, text = ''): void {
    if (cause === 'too-large' && isHarmless(text)) return;
    this.#hasDamagedEvidence ||= EVIDENCE.test(text);
    this.#problems.add(cause, this.line);
    this.#audit.lost();
  }

  /**
   * `isCut`: its archive ended within it, which is reported for the archive. `mentionsAudit`: it seems to have audit
   * entries, though perhaps none was understood.
   */
  finish({ isCut, mentionsAudit }: { isCut: boolean; mentionsAudit?: 'old-format' | 'unknown-form' }): Source[] {
    const audit = this.#audit;
    if (isCut) audit.lost();
    const unread = audit.hasOldEntries ? 'old-format' : audit.hasEntries ? undefined : mentionsAudit;
    const objects = [...audit.sources(), ...(this.#dump.source ? [this.#dump.source] : [])];
    const sources = [...objects, ...[...this.#logs.values()].flatMap((log) => log.finish() ?? [])];
    const hasRecords = objects.length > 0 || this.#hasDamagedEvidence;
    if (unread && (unread === 'old-format' || !hasRecords)) this.#problems.add(unread, 1);
    // The other files of a bundle are full of text that only looks like JSON or YAML.
    const problems = this.#problems.sentences(
      (cause) => cause === unread || (cause === 'nul' ? sources.length > 0 : hasRecords && !(isCut && cause === 'cut')),
    );
    this.collector.problems.push(...problems);
    if (isCut || problems.length > 0) for (const source of sources) source.incomplete = true;
    return sources;
  }

  #value(value: unknown, origin: Origin, text?: string): void {
    if (Array.isArray(value)) {
      const row = rowOfInsights(value);
      for (const item of row ? [row] : value) this.#value(item, origin);
      if (row) this.#rowsOfQuery++;
    }
    if (!isObject(value)) return;
    if (isAuditEntry(value)) {
      this.#audit.entry(value, origin, text);
      return;
    }
    const unwrapped = fromGke(value) ?? fromCloudWatch(value) ?? fromAzure(value) ?? fromDocker(value);
    for (const one of unwrapped ?? []) this.#unwrapped(one);
    if (value.tables && value.error) this.#problems.add('unfinished', this.line);
    if (unwrapped) return;
    if (value.caller) this.#logOf(origin).jsonLine(value);
    else this.#document(value, origin);
  }

  #document(value: JsonObject, origin: Origin): void {
    this.#dump.object(value);
    for (const key of LIST_KEYS) if (Array.isArray(value[key])) this.#value(value[key], origin);
    if (value.nextToken ?? value.NextToken ?? value.nextPageToken ?? textAt(value, 'metadata', 'continue'))
      this.damaged('more-pages');
    if (value.results) this.#endOfQuery(value);
    // As `kubectl version` and a support bundle have it.
    const version = textAt(value.serverVersion ?? value.info, 'gitVersion');
    this.collector.sawVersion(version, 'api-server', { file: this.file });
  }

  /** What Logs Insights says of the rows that it has given. */
  #endOfQuery(answer: JsonObject): void {
    const matched = numberAt(answer, 'statistics', 'recordsMatched');
    if (matched !== undefined && (answer.status ?? 'Complete') !== 'Complete')
      this.#problems.add('unfinished', this.line);
    else if ((matched ?? 0) > this.#rowsOfQuery) this.damaged('more-rows');
    this.#rowsOfQuery = 0;
  }

  #unwrapped({ content, sentAt, ...origin }: Unwrapped): void {
    if (typeof content !== 'string') {
      if (content.auditID !== undefined && !isAuditEntry(content)) throw new TypeError('It lacks a field.');
      if (isAuditEntry(content) || content.caller) this.#value(content, origin);
    } else if (this.auditLine(content, origin) || this.#logOf(origin).line(content, sentAt)) return;
    else if (content.includes('"auditID"') || origin.server?.includes('audit'))
      this.record(content, JSON.parse, origin);
  }

  #logOf(origin: Pick<Origin, 'cluster' | 'server'>): ControllerLog {
    const { collector, file } = this;
    const [cluster, server] = [collector.share(origin.cluster), collector.share(origin.server)];
    const key = keyOf({ cluster, server });
    const log = this.#logs.get(key) ?? new ControllerLog(server ? `${file} (${server})` : file, cluster, collector);
    this.#logs.set(key, log);
    return log;
  }
}

/** A line of a container's log, as Docker keeps it. */
function fromDocker(value: JsonObject): Unwrapped[] | undefined {
  const [content, sentAt] = [textAt(value, 'log'), timeOf(value.time)];
  return content !== undefined && sentAt ? [{ envelope: 'file', content, sentAt }] : undefined;
}

/** Without the columns that a tool has put before it and after it. */
function entryIn(line: string): string {
  const [start, end] = [line.indexOf('{'), line.lastIndexOf('}') + 1];
  const isWhole = start >= 0 && end > start && line.lastIndexOf('"', start) < 0 && !line.includes('"', end);
  return isWhole ? line.slice(start, end) : line;
}

/** `oc adm node-logs` puts the node's name before each line, and `aws logs tail` a time and the stream's name. */
function originOf(prefix: string): Origin {
  if (!prefix) return IN_FILE;
  const [node, stream] = [/^([\w.-]+) $/.exec(prefix)?.[1], /kube-apiserver-audit-\w+/.exec(prefix)?.[0]];
  return stream ? { envelope: 'eks', server: stream } : node ? { envelope: 'openshift', server: node } : IN_FILE;
}

/** Whether an entry that begins so is a read that is not needed, such as a long list with its body. */
function isHarmless(start: string): boolean {
  const [, uri, verb] = REQUEST_URI.exec(start) ?? [];
  const target = targetOf(uri ?? '');
  return !!verb && (!target || !mayMatter(target, verb, start));
}
