import { PROMPT } from './words.js';

const GLOBAL_FLAG = String.raw`(?:-n[ =]?|--(?:namespace|context|kubeconfig)[ =])\s*(?:<[^<>]+>|\S+)\s+`;
const READS = [
  ...['get', 'describe', 'logs', 'events', 'top', 'explain', 'version', 'api-resources', 'api-versions'],
  ...['cluster-info', 'whoami', 'status', 'projects', 'adm top', 'rollout history', 'auth can-i', 'config view'],
  ...['config current-context', 'config get-contexts'],
];
const READING = new RegExp(String.raw`^${PROMPT}(?:kubectl|oc)\s+(?:${GLOBAL_FLAG})*(?:${READS.join('|')})(?:\s|$)`);
const DRY_RUN = /\s--dry-run(=(client|server))?(\s|$)/;
/** These programs only show what they are given. */
const FILTER = /^\s*(e?grep|head|tail|wc|jq|yq|awk|sed|sort|uniq|cut|tr|column|less|more)(\s|$)/;

/** Whether a line changes nothing: `kubectl get` and its like, or a dry run, piped at most into a filter. */
export function onlyReads(line: string): boolean {
  const [first = '', ...piped] = line.replaceAll(/'[^']*'|"[^"`$]*"/g, 'x').split('|');
  return (
    (READING.test(first) || DRY_RUN.test(first.split(' -- ')[0] ?? '')) &&
    piped.every((one) => FILTER.test(one)) &&
    !/[;&`]|\$\(/.test([first, ...piped].join())
  );
}
