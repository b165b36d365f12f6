import { formatTaint } from '../../model/kubernetes/taint.js';
import { formatToleration, type Toleration } from '../../model/kubernetes/toleration.js';
import { printable } from '../../report/printable.js';
import type { Colours } from '../../report/terminal/paint.js';
import type { Audit, WorkloadResult, Question } from './audit.js';
import type { PassedOver } from './passed-over.js';
import { NO_NODE } from './pending.js';
import { whenEvicted } from './warnings.js';
import { labelOf } from './workload.js';

/** So that one long name does not push every row off the screen. */
const WIDEST_COLUMN = 60;
const NAMES_SHOWN = 3;

export function printAudit(result: Audit & { passedOver: PassedOver[] }, question: Question, colours: Colours): string {
  const { workloads, pending, passedOver, warnings } = result;
  const blocks = [
    heading(question),
    table(workloads, colours),
    ...workloads.filter(({ reasons }) => reasons.length > 0).map((workload) => details(workload, colours)),
    ...pending.map(({ namespace, name, explanation }) => [
      colours.bold(printable(`Pod ${namespace}/${name} is Pending`)),
      `  ${printable(explanation)}`,
    ]),
    passedOverLines(passedOver, colours),
    warnings.map((warning) => `${colours.yellow('warning')}  ${printable(warning)}`),
    [summary(workloads, pending.length, passedOver.length, warnings.length)],
  ];
  return blocks.flatMap((lines) => (lines.length > 0 ? [`${lines.join('\n')}\n`] : [])).join('\n');
}

function heading({ taints, nodes, required }: Question): string[] {
  return [
    ...(nodes ? ["taints    the nodes' own"] : []),
    ...(taints.length > 0 ? [`taints    ${taints.map(formatTaint).join(', ')}`] : []),
    ...(required.length > 0 ? [`required  ${required.map(formatToleration).join(', ')}`] : []),
  ];
}

function table(results: WorkloadResult[], colours: Colours): string[] {
  const header = ['KIND', 'NAMESPACE', 'NAME', 'A NEW POD', 'A RUNNING POD'];
  const rows = results.map(({ kind, namespace, name, schedulable, evictedAfterSeconds: seconds, reasons, ...list }) => [
    ...[
      kind,
      namespace,
      list.hasSeveralLists ? `${name} (${list.field.replace(/^spec\.|\.tolerations$/g, '')})` : name,
    ].map(printable),
    schedulable ? 'schedulable' : reasons.includes(NO_NODE) ? 'has no node' : 'blocked',
    seconds === null ? 'stays' : `is evicted ${whenEvicted(seconds)}`,
  ]);
  const widths = header.map((title, column) =>
    rows.reduce((width, row) => Math.min(WIDEST_COLUMN, Math.max(width, row[column]?.length ?? 0)), title.length),
  );
  const align = (row: string[]) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd();
  return [
    colours.dim(`  ${align(header)}`),
    ...rows.map((row, index) => `${results[index]?.ok ? colours.green('✓') : colours.red('✗')} ${align(row)}`),
  ];
}

function details(result: WorkloadResult, colours: Colours): string[] {
  const { file, line = 1, reasons, missing, addFirst, field } = result;
  return [
    `${colours.bold(printable(labelOf(result)))}${file === undefined ? '' : `  ${printable(file)}:${line}`}`,
    ...reasons.map((reason) => `  ${printable(reason)}`),
    ...(missing.length > 0 ? [`  add ${addFirst ? 'at the top of' : 'to'} ${field}:`] : []),
    ...missing.map((toleration) => colours.cyan(`    - ${printable(inYaml(toleration))}`)),
  ];
}

/** One line for each kind. */
function passedOverLines(objects: PassedOver[], colours: Colours): string[] {
  const kinds = new Map<string, { kind: string; reason: string; names: string[] }>();
  for (const { kind, reason, name } of objects) {
    const group = kinds.get(`${kind} ${reason}`) ?? { kind, reason, names: [] };
    group.names.push(name);
    kinds.set(`${kind} ${reason}`, group);
  }
  return [...kinds.values()].map(({ kind, reason, names }) => {
    const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : '';
    return `${colours.dim('passed over')}  ${printable(`${kind} ${names.slice(0, NAMES_SHOWN).join(', ')}${more}: ${reason}`)}`;
  });
}

/** Keys and values are quoted, since `true`, `yes` and `1` are common ones. */
function inYaml(toleration: Toleration): string {
  const fields = Object.entries(toleration).map(
    ([field, value]) => `${field}: ${field === 'key' || field === 'value' ? JSON.stringify(value) : String(value)}`,
  );
  return `{ ${fields.join(', ')} }`;
}

function summary(results: WorkloadResult[], pending: number, passedOver: number, warnings: number): string {
  const count = (amount: number, noun: string) => `${amount} ${noun}${amount === 1 ? '' : 's'}`;
  const affected = results.filter(({ ok }) => !ok).length;
  return [
    `${affected} of ${count(results.length, 'workload')} affected`,
    ...(pending > 0 ? [count(pending, 'Pending pod')] : []),
    ...(passedOver > 0 ? [`${count(passedOver, 'object')} passed over`] : []),
    ...(warnings > 0 ? [count(warnings, 'warning')] : []),
  ].join(', ');
}
