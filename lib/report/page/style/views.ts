// Under this name, Prettier and editors treat the template as CSS.
const css = String.raw;

/** The grid, and the result that the address names in its place. */
export const VIEWS = css`
  #grid,
  article {
    scroll-margin-top: 100vh;
    outline: none !important;
  }
  #filter {
    width: 280px;
    max-width: 80%;
    margin: 8px 0;
  }
  .scroll,
  .chart {
    overflow-x: auto;
  }
  table {
    width: 100%;
    border-collapse: collapse;
    overflow-wrap: normal;
  }
  th,
  td {
    padding: 6px 16px 6px 4px;
    border-bottom: 1px solid var(--rule);
    text-align: left;
  }
  tbody th {
    width: 30%;
    min-width: 200px;
    overflow-wrap: anywhere;
  }
  td:not(.causes) {
    width: 1%;
    white-space: nowrap;
  }
  .causes {
    min-width: 220px;
    overflow-wrap: anywhere;
  }
  tbody tr:hover {
    background: var(--shade);
  }
  .figures {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(min(380px, 100%), 1fr));
    gap: 16px 32px;
  }
  figure {
    margin: 0;
  }
  figcaption {
    margin-bottom: 4px;
    font-size: 13px;
  }

  .cell:not(:has(> :target)),
  article:not(:target),
  main:has(article:target) #grid,
  main:not(:has(article:target)) + .legend {
    display: none;
  }
  nav {
    padding: 8px 0;
    border-top: 1px solid var(--rule);
  }
  nav [aria-current] .badge {
    outline: 2px solid var(--ink);
    outline-offset: 1px;
  }
  .repeats {
    max-height: 84px;
    overflow-y: auto;
  }
  article {
    display: grid;
    grid-template-columns: minmax(0, 1fr) 360px;
    gap: 0 28px;
  }
  article > :is(h2, p) {
    grid-column: 1 / -1;
    margin: 4px 0 0;
  }
  article h2 a {
    margin-right: 8px;
  }
  article aside {
    order: 1;
  }
  @media (max-width: 1100px) {
    article {
      display: block;
    }
  }
  dl {
    display: grid;
    grid-template-columns: max-content 1fr;
    gap: 2px 10px;
  }
  dd {
    margin: 0;
  }
  .issue {
    padding-left: 10px;
    border-left: 3px solid var(--known);
  }
  .replay {
    display: flex;
    align-items: start;
    justify-content: space-between;
    gap: 8px;
  }
  .replay span {
    display: inline-block;
  }
  .replay button {
    flex: none;
    cursor: pointer;
  }
  .chart {
    margin-top: 16px;
    border: 1px solid var(--rule);
    border-radius: 6px;
  }
  .legend {
    gap: 4px 16px;
    margin-top: 16px;
    padding: 0;
    color: var(--faint);
    font-size: 12px;
  }
  .legend li {
    display: flex;
    align-items: center;
    gap: 5px;
  }
  .legend svg {
    width: 24px;
  }
  @media (scripting: none) {
    #filter,
    button {
      display: none;
    }
  }
`;
