const MOST = 5;
/** Go, also where controller-runtime has caught the panic, and Python, Java and Node. */
const PANIC =
  /Observed a panic|^panic: |^fatal error: |^Traceback \(most recent|^Exception in thread |Unhandled\w*Rejection/;
/** klog's level, and that of most other loggers. */
const ERROR = /^[EF]\d{4} |\bERROR\b|level"?[=:]\s?"?(error|fatal)|\b\w*(Error|Exception):/;
/** A program often says at a lower level why it does nothing. */
const COMPLAINT =
  /^W\d{4} |\b(warn(ing)?|skip(ping|ped)?|ignor(ing|ed)|cannot|could not|unable|fail(s|ed)?|forbidden|error)\b/i;
/** A frame of a stack, or a line that continues another. */
const CONTINUATION = /^\s|^[\w./-]+\.[\w.()*[\]]+(\(.*\))?$/;

export function isPanic(line: string): boolean {
  return PANIC.test(line);
}

/** The panics in a log, and then the errors and complaints that it repeats, each once and with its count. */
export function troublesIn(lines: readonly string[]): string[] {
  const found = new Map<string, { line: string; rank: number; count: number }>();
  for (const line of lines) {
    const rank = [PANIC, ERROR, COMPLAINT].findIndex((pattern) => pattern.test(line));
    if (rank < 0 || (rank > 0 && CONTINUATION.test(line))) continue;
    const key = line.replace(/[\w-]*\d[\w-]*/g, '');
    found.set(key, { line, rank, count: (found.get(key)?.count ?? 0) + 1 });
  }
  return [...found.values()]
    .filter(({ rank, count }) => rank === 0 || count > 1)
    .sort((a, b) => a.rank - b.rank || b.count - a.count)
    .slice(0, MOST)
    .map(({ line, count }) => `${count > 1 ? `${count} times: ` : ''}${line.slice(0, 600)}`);
}
