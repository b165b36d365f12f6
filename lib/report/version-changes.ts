import { groupBy } from '../support/group-by.js';
import { type Cell, type Grid, isHunt, type Row } from './grid.js';

/** A sentence for each scenario whose verdict depends on the version. */
export function versionChangesOf({ rows }: Grid): string[] {
  return rows.filter((row) => !isHunt(row)).flatMap(changesIn);
}

function changesIn({ name, cells }: Row): string[] {
  const telling = cells.filter((cell) => cell !== undefined).filter(({ worst }) => worst.verdict !== 'skipped');
  const byCluster = groupBy(telling, ({ column }) => column.cluster);
  return [...byCluster].flatMap(([cluster, own]) => {
    const stretches: Cell[][] = [];
    for (const cell of own)
      if (stretches.at(-1)?.[0]?.worst.verdict === cell.worst.verdict) stretches.at(-1)?.push(cell);
      else stretches.push([cell]);
    const words = stretches.map((stretch) => {
      const [first, last] = [stretch[0], stretch.at(-1)].map((cell) => cell?.column.kubernetes);
      return `${stretch[0]?.worst.verdict ?? ''} ${first === last ? `on ${first ?? ''}` : `from ${first ?? ''} to ${last ?? ''}`}`;
    });
    const where = byCluster.size > 1 ? ` on ${cluster}` : '';
    return words.length > 1 ? [`The verdict of ${name}${where} changes: ${words.join(', then ')}.`] : [];
  });
}
