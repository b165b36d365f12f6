import { loadAll, YAMLException, type LoadOptions } from 'js-yaml';
import { InputError } from '../support/input-error.js';
import { markEmptyItems } from './empty-items.js';
import type { Path } from './json.js';
import { Budget, MAX_DEPTH, TOO_DEEP } from './limits.js';
import { describeOddSpace, ODD_SPACE } from './odd-spaces.js';
import { offsetOf, positionsIn, type Place, type Position } from './places.js';
import { readText } from './read-text.js';
import { KUBECTL_SCHEMA } from './scalars.js';
import { skim } from './skim.js';
import { TEMPLATE, Tracker, type Diagnostics } from './tracker.js';

/** One YAML or JSON document. */
export interface Source {
  /** As kubectl would read it. Plain JSON: no part of it is shared with another. */
  value: unknown;
  file: string;
  /** Where a value (or its key) is; if it is absent, where its nearest ancestor is. */
  locate(path: Path, part?: 'key' | 'value'): Position;
  /** Each as `file:line:column: cause. Way out.` */
  warnings: string[];
  /** Whether this key is given more than once in its mapping. */
  isRepeated(path: Path): boolean;
}

/** `file:line:column`, with which every message about a document begins. */
export function placeIn(source: Source, path: Path, part?: 'key' | 'value'): string {
  return formatPlace(source.file, source.locate(path, part));
}

function formatPlace(file: string, { line, column }: Position): string {
  return `${file}:${line}:${column}`;
}

export function readDocuments(path: string, budget = new Budget()): Source[] {
  return parseDocuments(readText(path, budget), path, budget);
}

/** Empty documents are left out. `label` stands for the file in messages. */
export function parseDocuments(written: string, label: string, budget = new Budget()): Source[] {
  skim(written, budget, (offset, message) => {
    throw new InputError(`${formatPlace(label, positionsIn(written.slice(0, offset))(offset))}: ${message}.`);
  });
  const text = markEmptyItems(written);
  const positionOf = positionsIn(text);
  const repeatedKeys = new Set<number>();
  const sources: Source[] = [];

  for (const piece of splitStream(text)) {
    const sentence = (offset: number, message: string) =>
      `${formatPlace(label, positionOf(piece.offset + offset))}: ${message}.`;
    const warnings = new Set<string>();
    const documents = parsePiece(piece.text, {
      budget,
      warn: (offset, message) => warnings.add(sentence(offset, message)),
      repeat: (offset) => repeatedKeys.add(piece.offset + offset),
      refuse: (offset, message) => {
        throw new InputError(sentence(offset, message));
      },
    });
    for (const { value, place } of documents) {
      sources.push({
        value,
        file: label,
        ...lookUp(place, piece.offset, positionOf, repeatedKeys),
        warnings: [...warnings],
      });
      warnings.clear();
    }
  }
  return sources;
}

/** In a function of its own, so that a source does not keep the text in memory. */
function lookUp(
  root: Place,
  offset: number,
  positionOf: (offset: number) => Position,
  repeatedKeys: Set<number>,
): Pick<Source, 'locate' | 'isRepeated'> {
  return {
    locate: (path, part = 'value') => positionOf(offset + offsetOf(root, path, part)),
    isRepeated: (path) => repeatedKeys.has(offset + offsetOf(root, path, 'key')),
  };
}

interface Piece {
  text: string;
  offset: number;
}

/** kubectl cuts a stream into documents before it parses any: at `---`, or between JSON objects, as jq prints them. */
function* splitStream(text: string): Generator<Piece> {
  let from = 0;
  for (const [end, next] of /^\s*\{\s*"/.test(text) ? jsonGaps(text) : separators(text)) {
    yield piece(text, from, end);
    from = next;
  }
  yield piece(text, from, text.length);
}

function piece(text: string, from: number, to: number): Piece {
  // Files joined with cat keep their byte-order marks.
  const offset = text[from] === '\uFEFF' ? from + 1 : from;
  return { text: text.slice(offset, to), offset };
}

function* separators(text: string): Generator<[number, number]> {
  for (const { index, 0: line } of text.matchAll(/^\uFEFF?---[ \t]*(#.*)?(\r?\n|(?![^]))/gm)) {
    yield [index, index + line.length];
  }
}

function* jsonGaps(text: string): Generator<[number, number]> {
  const nextObject = /\s*(?=\{)/y;
  let [depth, quoted] = [0, false];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') quoted = !quoted;
    else if (quoted) at += character === '\\' ? 1 : 0;
    else if (character === '{') depth++;
    else if (character === '}' && --depth === 0) {
      nextObject.lastIndex = at + 1;
      if (nextObject.test(text)) yield [at + 1, nextObject.lastIndex];
    }
  }
}

function parsePiece(text: string, diagnostics: Diagnostics): { value: unknown; place: Place }[] {
  const tracker = new Tracker(diagnostics);
  // `json` lets the last of two equal keys win. The tracker holds merges to a limit, since it does them itself.
  const options = { schema: KUBECTL_SCHEMA, json: true, maxDepth: MAX_DEPTH + 2, listener: tracker.listener };
  try {
    loadAll(text, null, options as unknown as LoadOptions);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const offset = Math.min(error.mark.position, text.trimEnd().length);
    diagnostics.refuse(...explain(text, offset, error.reason));
  }
  return tracker.documents
    .filter(({ value }) => value !== null)
    .map(({ value, place }) => ({
      value: tracker.usedAliases ? (JSON.parse(JSON.stringify(value)) as unknown) : value,
      place,
    }));
}

const SIGNS = [
  ['{{', TEMPLATE],
  ['```', 'this is a Markdown fence. Remove it'],
] as const;

function explain(text: string, offset: number, reason: string): [offset: number, message: string] {
  if (reason.includes('maxDepth')) return [offset, TOO_DEEP];
  if (/null byte|non-printable/.test(reason)) return [offset, 'this is not text. Save the file as UTF-8'];
  const lineStart = text.lastIndexOf('\n', offset - 1) + 1;
  const [line = ''] = text.slice(lineStart).split('\n', 1);
  if (/^ *\t/.test(line)) return [offset, 'this line is indented with a tab. Use spaces'];
  // The parser may notice these only on the next line.
  const from = text.lastIndexOf('\n', lineStart - 2) + 1;
  const lines = text.slice(from, lineStart + line.length);
  for (const [sign, message] of SIGNS) if (lines.includes(sign)) return [from + lines.indexOf(sign), message];
  const space = ODD_SPACE.exec(lines);
  if (space) return [from + space.index, describeOddSpace(space[0])];
  // The parser's own words would quote it, and it may be a password.
  if (/\b(alias|tag)\b/.test(reason))
    return [offset, 'not valid YAML: this alias or tag is unknown. Put text that begins with * or ! in quotes'];
  return [offset, `not valid YAML or JSON: ${reason.slice(0, 200)}. Check the indentation and quotes up to here`];
}
