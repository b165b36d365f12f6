import type { Result, RunResults } from '../history/results.js';
import { isRed, type Verdict, VERDICTS } from '../model/verdict.js';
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
  column: Column;
  /** Gravest first. */
  results: Result[];
  worst: Result;
}

export interface Row {
  name: string;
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

const HUNT = 'hunt';

/** A hunt's ids differ every night, so its histories share one name and count as repeats. */
export function caseNameOf({ id }: Result): string {
  return /^hunt--?\d+-/.test(id) ? HUNT : id;
}

export function isHunt({ name }: { name: string }): boolean {
  return name === HUNT;
}

/** The same for every result that belongs in one cell. */
export function cellKeyOf(name: string, { cluster, kubernetes }: Omit<Column, 'label'>): string {
  return JSON.stringify([name, cluster, kubernetes]);
}

const GRAVITY: Record<Verdict, number> = { fail: 7, error: 5, inconclusive: 4, known: 3, pass: 1, skipped: 0 };

export function gravityOf(result: Result, strict: boolean): number {
  return Math.max(GRAVITY[result.verdict], isRed(result, strict) ? 6 : 0);
}

/** Whether it keeps the run from being green. */
export function needsAttention(result: Result, strict: boolean): boolean {
  return gravityOf(result, strict) >= GRAVITY.inconclusive;
}

function columnsOf(results: readonly Result[]): Column[] {
  const distinct = [...groupBy(results, (result) => cellKeyOf('', result)).values()].map(([first]) => first);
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
  const rows = [...groupBy(ordered, caseNameOf)].map(([name, own]) => {
    const byColumn = groupBy(own, (result) => cellKeyOf(name, result));
    const cells = columns.map((column) => {
      const repeats = byColumn.get(cellKeyOf(name, column));
      return repeats && { name, column, results: repeats, worst: repeats[0] };
    });
    return { name, title: isHunt({ name }) ? 'generated scenarios' : own[0].title, cells };
  });
  return { columns, rows, cells: rows.flatMap(({ cells }) => cells.filter((cell) => cell !== undefined)) };
}

export function tally(results: readonly Result[]): [Verdict, number][] {
  return VERDICTS.map((verdict): [Verdict, number] => [
    verdict,
    results.filter((result) => result.verdict === verdict).length,
  ]).filter(([, count]) => count > 0);
}

/** The cells of hunts that met a bug. */
export function huntsWithFindings({ cells }: Pick<Grid, 'cells'>): Cell[] {
  return cells.filter((cell) => isHunt(cell) && cell.results.some(({ violations }) => violations.length > 0));
}
