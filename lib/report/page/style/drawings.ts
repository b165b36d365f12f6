// Under this name, Prettier and editors treat the template as CSS.
const css = String.raw;

/** Timelines and plots. */
export const DRAWINGS = css`
  svg {
    display: block;
    fill: var(--ink);
    font-size: 12px;
  }
  .timeline {
    min-width: 720px;
  }
  .timeline .name {
    translate: var(--scrolled, 0);
    stroke: var(--paper);
    stroke-width: 5;
    paint-order: stroke;
  }
  svg text {
    pointer-events: none;
  }
  .axis path {
    stroke: var(--rule);
    stroke-width: 0.6;
  }
  .axis text,
  .title,
  .share-tick,
  .count {
    fill: var(--faint);
    font-size: 11px;
    text-anchor: middle;
  }
  #lag .axis text {
    font-size: 9.5px;
  }
  .share-tick {
    text-anchor: end;
  }
  .band,
  .unseen {
    fill: var(--ink);
    opacity: 0.05;
  }
  .workload,
  .node {
    font-weight: 600;
  }
  .other {
    fill: var(--faint);
  }
  .label {
    font-size: 11px;
  }
  .label.alarm {
    fill: var(--fail);
    font-weight: 700;
  }
  .taint {
    fill: var(--taint);
  }
  .soft-taint {
    fill: transparent;
    stroke: var(--taint);
  }
  .window {
    fill: var(--pass);
    fill-opacity: 0.2;
    stroke: var(--pass);
  }
  .withdrawn {
    fill: transparent;
    stroke: var(--faint);
    stroke-dasharray: 3 3;
  }
  .expected {
    fill: var(--link);
    fill-opacity: 0.1;
    stroke: var(--link);
    stroke-dasharray: 5 2;
  }
  .pending {
    fill: var(--paper);
    stroke: var(--faint);
  }
  .running {
    fill: var(--faint);
  }
  .unready {
    fill: var(--known);
  }
  .terminating {
    fill: var(--paper);
    stroke: var(--faint);
    stroke-dasharray: 2 2;
  }
  .ready {
    fill: var(--link);
    fill-opacity: 0.55;
  }
  .below-budget {
    fill: var(--fail);
    fill-opacity: 0.15;
    stroke: var(--fail);
  }
  .drain {
    fill: var(--link);
  }
  .refused {
    fill: var(--known);
    fill-opacity: 0.2;
    stroke: var(--known);
  }
  .api-evicted,
  .finished {
    fill: var(--paper);
    stroke: var(--link);
    stroke-width: 2;
  }
  .overdue {
    fill: var(--fail);
    stroke: var(--fail);
    stroke-width: 4;
    stroke-dasharray: 2 4;
  }
  .evicted,
  .deleted,
  .wrong,
  .event,
  .share {
    stroke: var(--paper);
  }
  .evicted {
    fill: var(--pass);
  }
  .wrong {
    fill: var(--fail);
  }
  .event,
  .bar {
    fill: var(--link);
  }
  .fault {
    fill: var(--known);
  }
  .stall {
    fill: var(--doubt);
    fill-opacity: 0.4;
    stroke: var(--doubt);
  }
  .share {
    fill: currentColor;
  }
  .saved {
    fill: transparent;
    stroke: var(--pass);
    stroke-width: 1.5;
  }
  .zero {
    stroke: var(--ink);
    stroke-dasharray: 3 3;
  }
`;
