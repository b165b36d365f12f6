import type { JsonObject } from '../../../input/json.js';
import { exactly } from '../../../model/history/span.js';
import type { Collector } from './collector.js';
import { numberAt, textAt } from './objects.js';
import type { ControllerLine, ControllerLogSource } from './records.js';
import { including, timeOf } from './times.js';
import { DAY_MS } from '../../../support/duration.js';

const KLOG = /\b[IWEF](\d\d)(\d\d) (\d\d:\d\d:\d\d(?:\.\d+)?) +(?:\d+ )?([\w-]+)\.go:\d+\] /;
const TIME_BEFORE = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[-+]\d\d:?\d\d)/;
const TAINT_FILES = new Set(['taint_manager', 'taint_eviction', 'taint_controller', 'timed_workers']);
/** Source files that the cloud's controller manager does not have. It has a controllermanager.go of its own. */
const OWN_FILES = new Set([...TAINT_FILES, 'garbagecollector', 'replica_set', 'daemon_controller', 'gc_controller']);
const VERSION = /^(?:Version: |"Starting" version=")(v[\w.+-]+)/;
const POD =
  /(?:[Pp]od:? |\b(?:pod|item)="|NamespacedName:)([\w.-]+)\/([\w.-]*\w)|"Namespace":"([\w.-]+)","Name":"([\w.-]+)"/;
const MESSAGES: [ControllerLine['what'], RegExp][] = [
  ['deleting', /^"?(NoExecuteTaintManager is deleting|Deleting pod")/],
  ['already-queued', /^"?Trying to add already existing work/],
  ['started', /^"?Starting( NoExecuteTaintManager|")/],
];
const CANCELLED = 'Cancelling deletion of Pod ';
/** A time with no year is held in this leap year until all files are read. */
const NO_YEAR = 2000;

/** The lines of one program's log. It is a source only if some line shows that it is the controller manager's. */
export class ControllerLog {
  readonly #source: ControllerLogSource;
  readonly #lines: ControllerLine[] = [];
  readonly #versions = new Set<string>();
  #isControllers = false;
  #first?: () => number | undefined;
  #last?: () => number | undefined;

  constructor(
    file: string,
    cluster: string | undefined,
    private readonly collector: Collector,
  ) {
    this.#source = { kind: 'controller-log', file, cluster };
  }

  /** Answers whether it is a line of klog. `sentAt` is the time that an envelope gives it. */
  line(text: string, sentAt?: number): boolean {
    const match = KLOG.exec(text);
    if (!match) return false;
    const [header, month = '', day = '', time = '', file = ''] = match;
    this.#saw(file, text.slice(match.index + header.length), () => {
      const at = timeOf(TIME_BEFORE.exec(text.slice(0, match.index))?.[0]) ?? sentAt;
      if (at === undefined) this.#source.zoneUnknown = true;
      return at ?? timeOf(`${NO_YEAR}-${month}-${day}T${time}Z`);
    });
    return true;
  }

  /** A line of `--logging-format=json`. */
  jsonLine(line: JsonObject): void {
    const [file, at] = [/([\w-]+)\.go:/.exec(textAt(line, 'caller') ?? '')?.[1], numberAt(line, 'ts')];
    if (!file || !at) return;
    const { msg, version, pod, item, args, message } = line;
    const name = typeof pod === 'object' ? `${textAt(pod, 'namespace') ?? ''}/${textAt(pod, 'name') ?? ''}` : pod;
    const fields = Object.entries({ version, pod: name ?? item, args, message }).filter(([, value]) => value);
    const text = [JSON.stringify(msg), ...fields.map(([key, value]) => `${key}=${JSON.stringify(value)}`)].join(' ');
    this.#saw(file, text, () => at);
  }

  finish(): ControllerLogSource | undefined {
    const [source, { collector }] = [this.#source, this];
    const isNamedSo = this.#versions.size > 0 && source.file.includes('kube-controller-manager');
    if (!this.#isControllers && !isNamedSo) return undefined;
    const [from, to] = [this.#first?.(), this.#last?.()];
    if (from && to) source.covers = { from, to };
    for (const line of this.#lines) collector.controllerLines.push(line);
    for (const version of this.#versions) collector.sawVersion(version, 'controller-manager', source);
    return source;
  }

  #saw(file: string, message: string, time: () => number | undefined): void {
    this.#first ??= time;
    this.#last = time;
    this.#isControllers ||=
      OWN_FILES.has(file) || (file === 'leaderelection' && message.includes('kube-system/kube-controller-manager'));
    const version = file === 'controllermanager' && VERSION.exec(message)?.[1];
    if (version) this.#versions.add(version);
    const cancelledAt = file === 'event' ? message.indexOf(CANCELLED) : -1;
    const what =
      cancelledAt >= 0 ? 'cancelled' : TAINT_FILES.has(file) && MESSAGES.find(([, words]) => words.test(message))?.[0];
    const at = what && time();
    if (!what || !at) return;
    const [, ...names] = POD.exec(message.slice(Math.max(0, cancelledAt))) ?? [];
    const pod = this.collector.share(names.filter(Boolean).join('/') || undefined);
    this.#isControllers = true;
    this.collector.keep(this.#source.file);
    this.#lines.push({ source: this.#source, at, what, pod });
  }
}

/** Puts the times that have no year into the year that is nearest to `near`, or with none into the last twelve months. */
export function giveYears(sources: ControllerLogSource[], lines: ControllerLine[], near?: number): void {
  const middle = near ?? Date.now() - 181 * DAY_MS;
  const year = new Date(middle).getUTCFullYear();
  function dated(at: number): number {
    if (new Date(at).getUTCFullYear() !== NO_YEAR) return at;
    const choices = [year - 1, year, year + 1].map((one) => new Date(at).setUTCFullYear(one) + (at % 1));
    return choices.reduce((best, one) => (Math.abs(one - middle) < Math.abs(best - middle) ? one : best));
  }
  for (const line of lines) line.at = dated(line.at);
  for (const source of sources) {
    if (source.covers) source.covers = including(exactly(dated(source.covers.from)), dated(source.covers.to));
  }
}
