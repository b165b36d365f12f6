export type Labels = Record<string, string>;

export interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: Requirement[];
}

/** One of the alternatives of a required node affinity. */
export interface NodeSelectorTerm {
  matchExpressions?: Requirement[];
  matchFields?: Requirement[];
}

export function meets(labels: Labels, { key, operator, values = [] }: Requirement): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist';
  if (operator === 'Gt') return Number(value) > Number(values[0]);
  if (operator === 'Lt') return Number(value) < Number(values[0]);
  return operator === 'Exists' || operator === (values.includes(value) ? 'In' : 'NotIn');
}

export function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): Requirement[] {
  const equalities = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
  return [...equalities, ...matchExpressions];
}

/** An empty selector selects everything, and a missing one nothing. */
export function isSelectedBy(selector: LabelSelector | undefined, labels: Labels): boolean {
  return !!selector && requirementsOf(selector).every((requirement) => meets(labels, requirement));
}

/** An empty term matches no node. */
export function matchesTerm(term: NodeSelectorTerm, node: { name: string; labels: Labels }): boolean {
  const { matchExpressions = [], matchFields = [] } = term;
  return (
    matchExpressions.length + matchFields.length > 0 &&
    matchExpressions.every((requirement) => meets(node.labels, requirement)) &&
    matchFields.every((requirement) => meets({ 'metadata.name': node.name }, requirement))
  );
}

/** As `kubectl get --selector` takes it. */
export function formatRequirement({ key, operator, values = [] }: Requirement): string {
  if (operator === 'Exists' || operator === 'DoesNotExist') return `${operator === 'Exists' ? '' : '!'}${key}`;
  const sign = { In: '=', NotIn: '!=', Gt: '>', Lt: '<' }[operator];
  return sign && values.length === 1
    ? `${key}${sign}${values.join()}`
    : `${key} ${operator.toLowerCase()} (${values.join(', ')})`;
}
