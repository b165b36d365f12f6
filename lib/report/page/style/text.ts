// Under this name, Prettier and editors treat the template as CSS.
const css = String.raw;

/** Colours in light and dark, type, and badges. */
export const TEXT = css`
  :root {
    color-scheme: light dark;
    --paper: #fff;
    --shade: #f3f5f7;
    --rule: #d8dde3;
    --ink: #1b2128;
    --faint: #586270;
    --link: #0a58ca;
    --pass: #146c36;
    --fail: #bd1a2b;
    --known: #875500;
    --doubt: #0b6480;
    --taint: #7445c7;
    --mono: ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace;
  }
  @media (prefers-color-scheme: dark) {
    :root {
      --paper: #12161c;
      --shade: #1c222b;
      --rule: #333c48;
      --ink: #e4e9ef;
      --faint: #9ca8b7;
      --link: #7cb4ff;
      --pass: #5fd184;
      --fail: #ff8a8f;
      --known: #f0bd52;
      --doubt: #63cdeb;
      --taint: #b597f5;
    }
  }
  .pass {
    color: var(--pass);
  }
  .fail,
  .error,
  .alarm {
    color: var(--fail);
  }
  .known,
  .outage {
    color: var(--known);
  }
  .inconclusive {
    color: var(--doubt);
  }
  .skipped,
  .faint,
  small,
  dt {
    color: var(--faint);
  }

  body {
    max-width: 1500px;
    margin: 0 auto;
    padding: 16px 24px 48px;
    background: var(--paper);
    color: var(--ink);
    font:
      14px/1.45 system-ui,
      sans-serif;
    overflow-wrap: anywhere;
  }
  h1 {
    margin: 0;
    font-size: 24px;
  }
  h2 {
    margin: 24px 0 0;
    font-size: 18px;
  }
  h3 {
    margin: 16px 0 4px;
    font-size: 12px;
    letter-spacing: 0.04em;
    text-transform: uppercase;
    color: var(--faint);
  }
  p,
  ul,
  dl,
  pre {
    margin: 4px 0 8px;
  }
  ul {
    padding-left: 18px;
  }
  a {
    color: var(--link);
  }
  small {
    display: block;
    font-size: 12px;
    font-weight: normal;
  }
  pre,
  code {
    font: 12px/1.6 var(--mono);
    white-space: pre-wrap;
  }
  pre,
  .replay {
    padding: 8px 10px;
    border-radius: 6px;
    background: var(--shade);
  }
  input,
  button {
    padding: 4px 10px;
    border: 1px solid var(--faint);
    border-radius: 6px;
    background: var(--paper);
    color: inherit;
    font: inherit;
  }
  :focus-visible {
    outline: 2px solid var(--link);
    outline-offset: 2px;
  }
  .badge {
    display: inline-block;
    padding: 1px 9px;
    border: 1px solid transparent;
    border-radius: 6px;
    background: color-mix(in srgb, currentColor 9%, transparent);
    font-size: 13px;
    white-space: nowrap;
  }
  .badge:is(.fail, .error, .known) {
    border-color: currentColor;
    font-weight: 600;
  }
  a:hover .badge {
    text-decoration: underline;
  }
  .counts,
  nav,
  .legend {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 6px 10px;
  }
  .change {
    display: block;
    font-size: 12px;
    white-space: nowrap;
  }
  .trouble {
    border-left: 4px solid var(--fail);
  }
  #tip {
    position: fixed;
    width: max-content;
    max-width: min(420px, 85vw);
    padding: 6px 10px;
    border-radius: 6px;
    background: var(--ink);
    color: var(--paper);
    font-size: 13px;
    pointer-events: none;
  }
`;
