import type { Result, RunResults } from '../history/results.js';
import { VERDICT } from '../model/judgement.js';
import { isRed, type Verdict } from '../model/verdict.js';
import { compareVersions, isVersion } from '../model/kubernetes/version.js';
import { groupBy } from '../support/group-by.js';

export interface Column {
  cluster: string;
  kubernetes: string;
  /** The version, with the kind of cluster if the run has several. */
  label: string;
}

/** All repeats of one scenario on one version. */
export interface Cell {
  name: string;
  mode: Result['mode'];
  column: Column;
  /** Gravest first. */
  results: Result[];
  worst: Result;
  /** That of the worst. */
  look: Verdict;
}

export interface Row {
  /** No two rows have the same. */
  name: string;
  mode: Result['mode'];
  title: string;
  /** One for each column. */
  cells: (Cell | undefined)[];
}

export interface Grid {
  columns: Column[];
  /** Gravest first. */
  rows: Row[];
  cells: Cell[];
}

/** A hunt's ids differ every night, so its histories share one name and count as repeats. */
export function caseNameOf(result: Pick<Result, 'id' | 'mode'>): string {
  return isHunt(result) ? 'hunt' : result.id;
}

export function isHunt({ mode }: Pick<Result, 'mode'>): boolean {
  return mode === 'hunt';
}

/** The same for every result that belongs in one cell. */
export function cellKeyOf(result: Pick<Result, 'id' | 'mode' | 'cluster' | 'kubernetes'>): string {
  return `${rowKeyOf(result)} ${columnKeyOf(result)}`;
}

const rowKeyOf = (result: Pick<Result, 'id' | 'mode'>) => `${result.mode} ${caseNameOf(result)}`;
const columnKeyOf = ({ cluster, kubernetes }: Omit<Column, 'label'>) => JSON.stringify([cluster, kubernetes]);

const GRAVITY: Record<Verdict, number> = { fail: 7, error: 5, inconclusive: 4, known: 3, pass: 1, skipped: 0 };

/** The verdict whose mark and colour a result has. A `known` that makes the run red looks like a `fail`. */
export function lookOf(result: Result, strict = false): Verdict {
  return result.verdict === 'known' && isRed(result, strict) ? 'fail' : result.verdict;
}

export function gravityOf(result: Result, strict: boolean): number {
  return Math.max(GRAVITY[result.verdict], isRed(result, strict) ? 6 : 0);
}

/** Whether it keeps the run from being green. */
export function needsAttention(result: Result, strict: boolean): boolean {
  return gravityOf(result, strict) >= GRAVITY.inconclusive;
}

function columnsOf(results: readonly Result[]): Column[] {
  const distinct = [...groupBy(results, columnKeyOf).values()].map(([first]) => first);
  const oneCluster = new Set(distinct.map(({ cluster }) => cluster)).size === 1;
  const comparable = (version: string) => (isVersion(version) ? version : '0.0.0');
  return distinct
    .map(({ cluster, kubernetes }) => ({
      cluster,
      kubernetes,
      label: oneCluster ? kubernetes : `${cluster} ${kubernetes}`,
    }))
    .sort(
      (a, b) =>
        a.cluster.localeCompare(b.cluster) || compareVersions(comparable(a.kubernetes), comparable(b.kubernetes)),
    );
}

export function gridOf({ results, strict }: Pick<RunResults, 'results' | 'strict'>): Grid {
  const columns = columnsOf(results);
  const ordered = results.toSorted(
    (a, b) =>
      gravityOf(b, strict) - gravityOf(a, strict) ||
      Number(!!b.steps) - Number(!!a.steps) ||
      Number(a.id > b.id) - Number(a.id < b.id) ||
      a.repetition - b.repetition,
  );
  const taken = new Set(results.filter(({ mode }) => mode !== 'scenario').map(caseNameOf));
  const rows = [...groupBy(ordered, rowKeyOf).values()].map((own) => {
    const [{ id, mode, title }] = own;
    // A merge may hold a hunt, and also a scenario that its author called `hunt`.
    const name = mode === 'scenario' && taken.has(id) ? `${id} (scenario)` : caseNameOf({ id, mode });
    const byColumn = groupBy(own, columnKeyOf);
    const cells = columns.map((column) => {
      const repeats = byColumn.get(columnKeyOf(column));
      return repeats && { name, mode, column, results: repeats, worst: repeats[0], look: lookOf(repeats[0], strict) };
    });
    return { name, mode, title: isHunt({ mode }) ? 'generated scenarios' : title, cells };
  });
  return { columns, rows, cells: rows.flatMap(({ cells }) => cells.filter((cell) => cell !== undefined)) };
}

export function tally(results: readonly Result[]): [Verdict, number][] {
  return VERDICT.options
    .map((verdict): [Verdict, number] => [verdict, results.filter((result) => result.verdict === verdict).length])
    .filter(([, count]) => count > 0);
}

/** The cells of hunts that met a bug. */
export function huntsWithFindings({ cells }: Pick<Grid, 'cells'>): Cell[] {
  return cells.filter((cell) => isHunt(cell) && cell.results.some(({ violations }) => violations.length > 0));
}
