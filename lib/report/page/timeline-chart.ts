import { isFromLogs } from '../../model/history/modes.js';
import type { Span } from '../../model/history/span.js';
import type { Focus } from '../focus.js';
import { type Markup, markup } from '../markup.js';
import { shortened } from '../printable.js';
import { withShortNames } from '../short-names.js';
import { axis, linear, type Scale, ticksOf, tip } from './axis.js';
import type { Lane, Mark } from './marks.js';

const [WIDTH, LEFT, RIGHT] = [900, 175, 880];
const LANE_HEIGHT = 38;
/** Labels stand on a line of their own above the marks, so that neither hides the other. */
const [LABEL_Y, MARK_Y] = [12, 25];
const LETTER_WIDTH = 6.3;

const BAR_HEIGHTS: Partial<Record<Mark['kind'], number>> = {
  pending: 5,
  running: 5,
  overdue: 5,
  unready: 5,
  terminating: 5,
  ready: 18,
  'below-budget': 18,
  window: 18,
  withdrawn: 18,
  expected: 20,
};
const SHAPES: Partial<Record<Mark['kind'], string>> = {
  evicted: 'm-7-7h14l-7 14z',
  'api-evicted': 'm-7-7h14l-7 14z',
  finished: 'm-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0z',
  deleted: 'm-5-5h10v10h-10z',
  event: 'm0-6l6 6-6 6-6-6z',
  wrong: 'm0-3l5-5 3 3-5 5 5 5-3 3-5-5-5 5-3-3 5-5-5-5 3-3z',
};

function shapeOf(
  { kind, from, to = from, share = 1 }: Omit<Mark, 'detail'>,
  x: Scale,
  y: number,
  attributes?: Markup,
): Markup {
  const shape = SHAPES[kind];
  if (shape) return markup`<path class="${kind}" d="M${x(from)} ${y}${shape}" ${attributes}/>`;
  const full = BAR_HEIGHTS[kind] ?? 14;
  const height = Math.max(1, Math.round(full * share));
  return markup`<rect class="${kind}" x="${x(from)}" y="${y + full / 2 - height}" width="${Math.max(2, x(to) - x(from))}" height="${height}" ${attributes}/>`;
}

/** What went wrong gets its label first. Any other is slid aside a little, or left to the tooltip. */
function labelsOf(marks: Mark[], x: Scale, y: number): Markup[] {
  const taken: [left: number, right: number][] = [];
  const urgency = ({ kind }: Mark) =>
    ['window', 'expected', 'deleted', 'api-evicted', 'evicted', 'wrong'].indexOf(kind);
  // A count that held for a moment must not stand over the one that lasted.
  const countShownMs = ({ kind, from, to = from }: Mark) => (kind === 'ready' ? to - from : 0);
  return marks
    .toSorted((a, b) => urgency(b) - urgency(a) || countShownMs(b) - countShownMs(a))
    .flatMap(({ kind, from, to, label }) => {
      if (!label) return [];
      const text = shortened(withShortNames(label), 56);
      const width = text.length * LETTER_WIDTH * (kind === 'wrong' ? 1.1 : 1);
      const [start, end] = [x(from), x(to ?? from)];
      const after = (kind === 'ready' ? [] : taken)
        .map(([, right]) => right + 8)
        .filter((left) => left > start && left < end - 20);
      const left = [to === undefined ? start - 6 : start, ...after]
        .map((wish) => Math.min(wish, WIDTH - 4 - width))
        .find((wish) => taken.every(([a, b]) => wish + width + 6 < a || b + 6 < wish));
      if (left === undefined) return [];
      taken.push([left, left + width]);
      return markup`<text class="${kind === 'wrong' ? 'label alarm' : 'label'}" x="${left}" y="${y}">${text}</text>`;
    });
}

/** Generated names differ at the end, so the middle is what goes. */
function fitted(name: string): string {
  return name.length > 21 ? `${name.slice(0, 8)}…${name.slice(-12)}` : name;
}

function laneOf({ kind, name, marks }: Lane, x: Scale, top: number): Markup {
  return markup`${(kind === 'node' || kind === 'device') && markup`<rect class="band" y="${top}" width="${WIDTH}" height="${LANE_HEIGHT}"/>`}
    ${marks.map((mark) => shapeOf(mark, x, top + MARK_Y, tip(shortened(mark.detail, 400))))}${labelsOf(marks, x, top + LABEL_Y)}
    <text class="${kind} name" x="${kind === 'pod' || kind === 'device' ? 20 : 6}" y="${top + MARK_Y + 4}">${fitted(withShortNames(name))}</text>`;
}

/** Logs may cover days, so only the time from the pods' first taint to the last thing that became of them is drawn. */
function incidentOf({ outcomes, timeline }: Focus): Span | undefined {
  const times = outcomes.flatMap(({ pod, deadlines, kind }) => [
    ...deadlines.map(({ since }) => since.to),
    ...[pod.deletedAt, pod.goneAt].flatMap((at) => at ?? []),
    ...(kind === 'never' || kind === 'stayed' ? [timeline.now] : []),
  ]);
  if (!isFromLogs(timeline.start) || times.length === 0) return undefined;
  const [from, to] = [times.reduce((a, b) => Math.min(a, b)), times.reduce((a, b) => Math.max(a, b))];
  const margin = Math.max(timeline.start.lagBudgetMs, (to - from) / 10);
  return { from: Math.max(0, from - margin), to: to + margin };
}

function wholeOf(lanes: Lane[], nowMs: number): Span {
  const starts = lanes.flatMap(({ marks }) => marks.map(({ from }) => from)).filter((at) => at > 0);
  const first = Math.min(nowMs, ...starts);
  // A history ends with its last eviction, before that window does. One far ahead would squeeze all else together.
  const reach = nowMs + Math.max(10_000, 2 * (nowMs - first));
  const windowEnds = lanes.flatMap(({ marks }) =>
    marks.flatMap(({ kind, to = 0 }) => (kind === 'expected' || (kind === 'window' && to <= reach) ? to : [])),
  );
  return { from: Math.max(0, first - Math.max(250, (nowMs - first) / 30)), to: Math.max(nowMs, 100, ...windowEnds) };
}

/** The time to draw. `until` is the end of another history that shares the axis. */
export function spanOf(lanes: Lane[], focus: Focus, until = 0): Span {
  return incidentOf(focus) ?? wholeOf(lanes, Math.max(focus.timeline.now, until));
}

export function timelineChart(lanes: Lane[], focus: Focus, { from, to }: Span): Markup {
  const { now: nowMs, start, clock } = focus.timeline;
  const tickOf = (at: number) => (isFromLogs(start) ? clock(at).replace(/\.000$/, '') : `${at / 1000} s`);
  const x = linear(from, to, LEFT, RIGHT);
  const bottom = lanes.length * LANE_HEIGHT;
  const inView = lanes.map((lane) => ({
    ...lane,
    marks: lane.marks.filter((mark) => mark.from <= to && (mark.from === 0 || (mark.to ?? mark.from) >= from)),
  }));
  return markup`<svg class="timeline" viewBox="0 0 ${WIDTH} ${bottom + 22}" role="group" aria-label="Timeline">
    ${axis(
      ticksOf(from, to, isFromLogs(start) ? 7 : 12).map((at) => [x(at), tickOf(at)]),
      bottom,
    )}
    ${to > nowMs && markup`<rect class="unseen" x="${x(nowMs)}" width="${WIDTH - x(nowMs)}" height="${bottom}" ${tip(`the history ends at ${clock(nowMs)}`)}/>`}
    ${inView.map((lane, index) => laneOf(lane, x, index * LANE_HEIGHT))}</svg>`;
}

const MEANINGS: Record<Mark['kind'], string> = {
  taint: 'NoExecute taint',
  'soft-taint': 'other taint',
  pending: 'pending',
  running: 'running',
  unready: 'not ready',
  terminating: 'Terminating',
  finished: 'ended',
  overdue: 'overdue',
  ready: 'ready pods',
  'below-budget': 'below its disruption budget',
  drain: 'drain',
  refused: 'eviction refused',
  'api-evicted': 'taken by the Eviction API',
  window: 'when it may be evicted',
  withdrawn: 'cancelled deadline',
  expected: 'what the scenario expected',
  evicted: 'evicted on time',
  deleted: 'deleted in another way',
  wrong: 'violation',
  fault: 'fault or restart',
  stall: 'measured delay',
  event: 'event',
};

/** The key to the marks that one timeline has. */
export function legendOf(lanes: readonly Lane[]): Markup {
  const used = new Set(lanes.flatMap(({ marks }) => marks.map(({ kind }) => kind)));
  const kinds = (Object.keys(MEANINGS) as Mark['kind'][]).filter((kind) => used.has(kind));
  const items = kinds.map((kind) => {
    const shape = shapeOf({ kind, from: SHAPES[kind] ? 12 : 1, to: 23 }, (value) => value, 10);
    return markup`<li><svg viewBox="0 0 24 20" aria-hidden="true">${shape}</svg>${MEANINGS[kind]}</li>`;
  });
  return markup`<ul class="legend" aria-label="Key to the timeline">${items}</ul>`;
}
