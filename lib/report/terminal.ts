export type { Colours } from './terminal/paint.js';
export { explanation } from './terminal/explanation.js';
export { resultLine } from './terminal/result-line.js';
export { summary } from './terminal/summary.js';
