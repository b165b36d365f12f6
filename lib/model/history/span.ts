/** A stretch of the harness's clock, in milliseconds. As the time of a change: it happened somewhere in here. */
export interface Span {
  from: number;
  to: number;
}

export function exactly(at: number): Span {
  return { from: at, to: at };
}

/** When the later of two changes happened. */
export function later(a: Span, b: Span): Span {
  return { from: Math.max(a.from, b.from), to: Math.max(a.to, b.to) };
}

export function shift(span: Span, ms: number): Span {
  return { from: span.from + ms, to: span.to + ms };
}

export function within(span: Span, at: number): boolean {
  return span.from <= at && at <= span.to;
}

export function overlap(a: Span, b: Span): boolean {
  return a.from <= b.to && b.from <= a.to;
}

/** The same stretches in order, with those that touch joined. */
export function union(spans: readonly Span[]): Span[] {
  const joined: Span[] = [];
  for (const { from, to } of spans.toSorted((a, b) => a.from - b.from)) {
    const last = joined.at(-1);
    if (last && from <= last.to) last.to = Math.max(last.to, to);
    else joined.push({ from, to });
  }
  return joined;
}
