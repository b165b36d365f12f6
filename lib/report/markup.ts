/** Text that is already HTML or XML. Only `markup` and the page's own script and style make one. */
export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | null | undefined | readonly Content[];

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (typeof content === 'string') return content.replace(/[&<>"']/g, (sign) => ENTITIES[sign] ?? sign);
  if (typeof content === 'number') return String(Math.round(content * 100) / 100);
  return content ? content.map(sourceOf).join('') : '';
}

/** A template in which every value is escaped, unless it came from such a template itself. */
export function markup(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(parts.map((part, index) => part.replace(/\n\s+/g, '\n') + sourceOf(values[index])).join(''));
}
