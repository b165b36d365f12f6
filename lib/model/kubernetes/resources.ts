/** Amounts by the resource's name: CPU in cores, and memory in bytes. */
export type Resources = Record<string, number>;

/** What a node's pods may take in all. */
export type NodeSize = Resources;

const DECIMAL = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];

/** Reads a quantity that the API server has accepted, such as `250m`, `1Gi` or `1e3`. */
export function parseQuantity(text: string): number {
  const [, digits = text, suffix = ''] = /^(.*[\d.])([a-zA-Z]*)$/.exec(text) ?? [];
  const unit = BINARY.includes(suffix) ? 1024 ** BINARY.indexOf(suffix) : 1000 ** (DECIMAL.indexOf(suffix) - 3);
  return Number((Number(digits) * unit).toPrecision(15));
}

/** `2 CPUs`, `1.5Gi of memory` or `1 nvidia.com/gpu`. */
export function formatAmount(resource: string, amount: number): string {
  const rounded = (value: number) => Number(value.toFixed(3));
  if (resource === 'cpu') return `${rounded(amount)} ${amount === 1 ? 'CPU' : 'CPUs'}`;
  if (!/^(memory|ephemeral-storage|hugepages-.*)$/.test(resource)) return `${amount} ${resource}`;
  const power = Math.min(BINARY.length - 1, Math.floor(Math.log2(Math.max(1, amount)) / 10));
  return `${rounded(amount / 1024 ** power)}${BINARY[power] ?? ''} of ${resource}`;
}

/** Amounts as the API takes them. */
export function quantitiesOf(amounts: Partial<Resources>): Record<string, string> {
  const spell = (resource: string, amount = 0) =>
    resource === 'cpu' ? `${Math.round(amount * 1000)}m` : `${Math.round(amount)}`;
  return Object.fromEntries(Object.entries(amounts).map(([resource, amount]) => [resource, spell(resource, amount)]));
}
