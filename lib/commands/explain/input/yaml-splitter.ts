import { load } from 'js-yaml';
import { parseDocuments } from '../../../input/documents.js';
import { KUBECTL_SCHEMA } from '../../../input/scalars.js';
import type { RecordReader } from './json-splitter.js';
import { MAX_RECORD } from './limits.js';

const KEY = /^([A-Za-z]+):(?: |$)/;
const OTHER_KIND = /^kind: ["']?(?!(Pod|Node|Event|\w*List)\b)\w/;
const OF_USE = /^ *(?:- )?(containers|nodeInfo|involvedObject|regarding|protoPayload|auditID|serverVersion|continue):/m;
/** Most of a dump's text is under these keys, and the parser is the slow part. */
const BULKY = /^(managedFields|annotations|env|args|command|volumes|volumeMounts|images|securityContext):$/;

interface Piece {
  lines: string[];
  size: number;
  /** The column of its keys. */
  column: number;
  /** It is of a kind that is not read. */
  isPassedOver?: boolean;
}

/** Cuts a stream of YAML into documents and the items of their lists, and hands on those that may be of use. */
export class YamlSplitter {
  #document?: Piece;
  #item?: Piece;
  /** Set from `items:` to the end of that list. The column is that of its dashes. */
  #list?: { column?: number };
  #hasKind = false;
  /** The column of the bulky key whose value is being left out. */
  #bulkyAt?: number;

  constructor(private readonly reader: RecordReader) {}

  /** Answers whether this line is YAML. */
  takes(line: string): boolean {
    if (!this.#document && line.startsWith('{')) return false;
    const indent = line.search(/\S/);
    if (indent < 0 || line.startsWith('#')) return !!this.#document;
    const isDash = line.startsWith('- ', indent);
    if (this.#bulkyAt !== undefined && (indent > this.#bulkyAt || (indent === this.#bulkyAt && isDash))) return true;
    this.#bulkyAt = undefined;

    if (indent === 0 && !isDash) return this.#takesKey(line);
    if (!this.#document) {
      if (indent > 0 || !KEY.test(line.slice(2))) return false;
      [this.#document, this.#list, this.#hasKind] = [{ lines: [], size: 0, column: 0 }, {}, true];
    }
    if (this.#list && isDash && indent === (this.#list.column ??= indent)) {
      this.#hand(this.#item);
      this.#item = { lines: [], size: 0, column: indent + 2 };
      this.#add(this.#item, ' '.repeat(indent + 2) + line.slice(indent + 2), indent + 2);
    } else this.#add(this.#item ?? this.#document, line, indent);
    return true;
  }

  /** A list has its `kind` after its items, so one that ends without it was cut. */
  end(isCut = false): void {
    const last = this.#item ?? this.#document;
    if (last && (isCut || (this.#item && !this.#hasKind))) {
      if (!last.isPassedOver) this.reader.damaged('cut', last.lines.join('\n'));
    } else for (const piece of [this.#item, this.#document]) this.#hand(piece);
    this.#document = this.#item = this.#list = this.#bulkyAt = undefined;
    this.#hasKind = false;
  }

  #takesKey(line: string): boolean {
    const key = KEY.exec(line)?.[1];
    // Files joined with cat have no `---` between them.
    const isRepeated = key === 'apiVersion' && this.#document?.lines.some((one) => one.startsWith('apiVersion:'));
    if (this.#document && (!key || isRepeated)) this.end();
    if (!key) return false;
    this.#hand(this.#item);
    this.#item = undefined;
    this.#list = line.trimEnd() === 'items:' ? {} : undefined;
    this.#hasKind ||= key === 'kind';
    this.#add((this.#document ??= { lines: [], size: 0, column: 0 }), line, 0);
    return true;
  }

  #add(piece: Piece, line: string, indent: number): void {
    if (piece.isPassedOver || piece.size > MAX_RECORD) return;
    const keyAt = line.startsWith('- ', indent) ? indent + 2 : indent;
    if (line.endsWith(':') && BULKY.test(line.slice(keyAt))) this.#bulkyAt = keyAt;
    if (indent === piece.column) piece.isPassedOver = OTHER_KIND.test(line.slice(indent));
    piece.lines.push(line);
    piece.size += line.length + 1;
  }

  #hand(piece?: Piece): void {
    if (!piece || piece.isPassedOver) return;
    const text = piece.lines.join('\n');
    if (!OF_USE.test(text)) return;
    if (piece.size > MAX_RECORD) this.reader.damaged('too-large', text);
    else this.reader.record(text);
  }
}

/** Only text with an alias needs the reader of manifests, which limits what aliases expand to but is slower. */
export function parseYaml(text: string): unknown {
  return /[\s[{,]\*\w/.test(text)
    ? parseDocuments(text, '')[0]?.value
    : load(text, { schema: KUBECTL_SCHEMA, json: true });
}
