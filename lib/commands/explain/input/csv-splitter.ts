import type { JsonObject } from '../../../input/json.js';
import type { RecordReader } from './json-splitter.js';
import { MAX_RECORD } from './limits.js';

/** The header of a console's export has the column with the entries, or a column for each of their fields. */
const HEADER = /(^|,)"?(@message|log_s|AuditId)"?(,|$)/;
const CELL = /(?:"([^"]*(?:""[^"]*)*)"|([^",]*))(,|$)/y;
const IN_UTC = ' [UTC]';
/** Azure's portal writes times in the browser's language. Only this form shows which number is the month. */
const AMERICAN_TIME = /^(\d\d?)\/(\d\d?)\/(\d{4}),? (\d\d?):(\d\d:\d\d\.\d+)\s([AP])M$/;

/** Cuts the CSV of Logs Insights or of Log Analytics into rows. A cell may have several lines. */
export class CsvSplitter {
  #columns?: string[];
  #held = '';
  #isQuoted = false;

  constructor(private readonly reader: RecordReader) {}

  /** Answers whether this line is of such a file. */
  takes(line: string, number: number): boolean {
    if (!this.#columns) {
      if (number === 1 && /^"?[\w@]/.test(line) && HEADER.test(line)) this.#columns = cellsOf(line);
      return !!this.#columns;
    }
    this.#held += this.#isQuoted ? `\n${line}` : line;
    if (line.split('"').length % 2 === 0) this.#isQuoted = !this.#isQuoted;
    if (!this.#isQuoted || this.#held.length > MAX_RECORD) this.end();
    return true;
  }

  end(): void {
    if (this.#held) this.reader.record(this.#held);
    [this.#held, this.#isQuoted] = ['', false];
  }

  /** Throws if the row is cut. */
  parse(text: string): JsonObject {
    const [columns = [], cells = []] = [this.#columns, cellsOf(text)];
    if (cells.length !== columns.length) throw new SyntaxError('It has another number of cells than the header.');
    return Object.fromEntries(
      columns.map((column, index) => {
        const cell = cells[index] ?? '';
        return column.endsWith(IN_UTC) ? [column.slice(0, -IN_UTC.length), inRfc3339(cell)] : [column, cell];
      }),
    );
  }
}

function cellsOf(row: string): string[] | undefined {
  const cells: string[] = [];
  CELL.lastIndex = 0;
  for (let match; (match = CELL.exec(row));) {
    cells.push(match[1]?.replaceAll('""', '"') ?? match[2] ?? '');
    if (!match[3]) return cells;
  }
  return undefined;
}

function inRfc3339(time: string): string {
  const [, month, day = '', year = '', hour, rest = '', half] = AMERICAN_TIME.exec(time) ?? [];
  if (!month) return time;
  const hours = String((Number(hour) % 12) + (half === 'P' ? 12 : 0));
  return `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}T${hours.padStart(2, '0')}:${rest}Z`;
}
