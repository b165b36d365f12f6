import { basename, dirname } from 'node:path';
import { BrokenArchive, type Bytes } from './bytes.js';
import type { Collector } from './collector.js';
import { CsvSplitter } from './csv-splitter.js';
import { EntryReader } from './entry-reader.js';
import { JsonSplitter, type RecordReader } from './json-splitter.js';
import { isBinary, type LineReader, readLines } from './lines.js';
import { including, timeOfCollection } from './times.js';
import { parseYaml, YamlSplitter } from './yaml-splitter.js';

const JSON_START = /^\s*(\{\s*("|$|(apiVersion|kind): )|(\[\s*){1,2}(\{|$))/;
/** kubectl's KYAML has the braces of JSON. Its keys have no quotes. */
const KYAML_START = /^\{\s*[\w#]/;
/** What is left of a line of JSON that has lost its start or its end. */
const JSON_REST = /^([\w.-]+ )?\{|":|["\]}]\}$/;
const COMMENT = /^\s*#/;
const OLD_AUDIT_LINE = /^\S+ AUDIT: id="/;
/** `kubectl cluster-info dump` puts each container's log between two such lines. */
const LOG_MARK = /^==== (START|END) logs for container \S+ of pod (\S+) ====/;
const LINES_THAT_SHOW_THE_FORM = 20;

/** Reads a file that is no archive, whatever it holds. Answers whether it held anything of use. */
export async function readFile(file: string, head: Buffer, bytes: Bytes, collector: Collector): Promise<boolean> {
  // A page may quote a few lines of a log, as a report does.
  if (isBinary(head) || /^<(!doctype|html|\?xml)/i.test(head.toString('latin1', 0, 16))) return false;
  const reader = new FileReader(file, collector);
  const before = collector.sources.length;
  try {
    await readLines(head, bytes, reader);
  } catch (error) {
    if (error instanceof BrokenArchive) reader.finish(true);
    throw error;
  }
  reader.finish(false);
  return collector.sources.length > before;
}

/** Tells lines of logs, JSON, YAML and CSV apart as they come, since one file may have several. */
class FileReader implements LineReader {
  readonly #entries: EntryReader;
  readonly #json: JsonSplitter;
  readonly #yaml: YamlSplitter;
  readonly #csv: CsvSplitter;
  /** The pod whose log these lines are. */
  #logOf?: string;
  /** Set within a line that is too long to be held. */
  #longLine?: { isJson: boolean };
  #mentionsAudit?: 'old-format' | 'unknown-form';

  constructor(
    private readonly file: string,
    private readonly collector: Collector,
  ) {
    const entries = (this.#entries = new EntryReader(file, collector));
    const parsingWith = (parse: (text: string) => unknown): RecordReader => ({
      record: (text) => entries.record(text, parse),
      damaged: (cause, start) => entries.damaged(cause, start),
    });
    this.#json = new JsonSplitter(
      parsingWith((text): unknown => (KYAML_START.test(text) ? parseYaml(text) : JSON.parse(text))),
    );
    this.#yaml = new YamlSplitter(parsingWith(parseYaml));
    this.#csv = new CsvSplitter(parsingWith((text) => this.#csv.parse(text)));
  }

  line(text: string, number: number): void {
    const [entries, json] = [this.#entries, this.#json];
    if (this.#longLine) {
      this.part(text, number);
      this.#longLine = undefined;
      json.endLine();
      return;
    }
    if (!text) return;
    // Within a record that has several lines, every brace is indented. So this one begins the next record.
    if (json.isInRecord && text.startsWith('{')) json.end();
    entries.line = number;
    if (number <= LINES_THAT_SHOW_THE_FORM) this.#sawEarlyLine(text);
    if (this.#csv.takes(text, number)) return;
    const mark = text.startsWith('====') && LOG_MARK.exec(text);
    if (mark) {
      this.#endDocuments(false);
      this.#logOf = mark[1] === 'START' ? mark[2] : undefined;
    } else if (this.#logOf) entries.logLine(text, this.#logOf);
    else if (json.isOpen) this.#jsonLine(COMMENT.test(text) ? '' : text);
    else if (this.#yaml.takes(text) || entries.auditLine(text)) return;
    else if (JSON_START.test(text)) this.#jsonLine(text);
    else if (!entries.logLine(text) && JSON_REST.test(text)) entries.strayLine(text);
  }

  part(text: string, number: number): void {
    this.#entries.line = number;
    this.#longLine ??= { isJson: !this.#logOf && (this.#json.isOpen || /^([\w.-]+ )?\s*[{[]/.test(text)) };
    if (this.#longLine.isJson) this.#json.feed(text);
  }

  nul(number: number): void {
    this.#entries.line = number;
    this.#entries.damaged('nul');
  }

  finish(isCut: boolean): void {
    this.#endDocuments(isCut);
    this.collector.sources.push(...this.#entries.finish({ isCut, mentionsAudit: this.#mentionsAudit }));
  }

  #jsonLine(text: string): void {
    this.#json.feed(text);
    this.#json.endLine();
  }

  #endDocuments(isCut: boolean): void {
    this.#json.end();
    this.#yaml.end(isCut);
    this.#csv.end();
  }

  #sawEarlyLine(text: string): void {
    const { collector, file } = this;
    if (OLD_AUDIT_LINE.test(text)) this.#mentionsAudit = 'old-format';
    else if (/\bauditID\b/i.test(text) && /\brequestURI\b/i.test(text)) this.#mentionsAudit ??= 'unknown-form';
    // A time or a version alone says nothing, so these two files of must-gather and kind are known by their names.
    const collectedAt = basename(file) === 'timestamp' && timeOfCollection(text);
    if (collectedAt)
      collector.collections.set(dirname(file), including(collector.collections.get(dirname(file)), collectedAt));
    if (basename(file) === 'kubernetes-version.txt') collector.sawVersion(text, 'api-server', { file });
  }
}
