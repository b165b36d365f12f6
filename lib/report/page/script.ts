// The page's script. tsconfig.page.json builds it for a browser, and page.ts inlines it, so it can import nothing.

/** What the browser's history keeps of the filter. */
interface Filter {
  text: string;
  /** The tag that a row must have, if any. */
  tag: string;
}

const closest = ({ target }: Event, selector: string) =>
  target instanceof Element ? target.closest<HTMLElement>(selector) : null;
const openResult = () => document.querySelector('article:target');

/** Tips, Escape and Copy. */
function enhance(tip: HTMLElement): void {
  const showTip = (event: PointerEvent | FocusEvent) => {
    const mark = closest(event, 'svg [aria-label], .change [aria-label]');
    tip.hidden = !mark;
    if (!mark) return;
    const { left, top, bottom } = mark.getBoundingClientRect();
    const x = 'clientX' in event ? event.clientX : left;
    tip.textContent = mark.getAttribute('aria-label') ?? '';
    tip.style.left = `${Math.max(8, Math.min(x, innerWidth - tip.offsetWidth - 24))}px`;
    tip.style.top = `${bottom + 8 + tip.offsetHeight > innerHeight ? Math.max(0, top - 8 - tip.offsetHeight) : bottom + 8}px`;
  };
  addEventListener('pointerover', showTip);
  addEventListener('focusin', showTip);

  addEventListener('keydown', ({ key }) => {
    if (key !== 'Escape') return;
    if (!tip.hidden) tip.hidden = true;
    else if (openResult()) location.hash = 'grid';
  });

  addEventListener('hashchange', () => (tip.hidden = true));

  addEventListener('click', (event) => {
    const button = closest(event, '.replay button');
    const command = button?.previousElementSibling;
    if (!command) return;
    // Over plain HTTP there is no clipboard, and the selection is then ready for Ctrl-C.
    getSelection()?.selectAllChildren(command);
    if (!('clipboard' in navigator)) return;
    void navigator.clipboard.writeText(command.textContent).then(() => {
      button.textContent = 'Copied';
      setTimeout(() => (button.textContent = 'Copy'), 1500);
    });
  });
}

/** Titles each result, answers a link that leads nowhere, and keeps the reader's place in the grid. */
function navigate(missing: HTMLElement): void {
  const reportTitle = document.title;
  let left: { link: HTMLElement; scrollY: number; hash: string } | undefined;
  let wasOnResult = location.hash.includes('/');

  const show = () => {
    const title = openResult()?.getAttribute('data-title');
    document.title = title ? `${title} · evictest` : reportTitle;
    missing.hidden = location.hash.length < 2 || !!document.querySelector(':target');
    missing.textContent = `This report has no result at ${location.hash}. The link may be of another run, or the result may be only in results.json.`;
    if (!missing.hidden) scrollTo(0, 0);
  };
  addEventListener('load', show);

  addEventListener('click', (event) => {
    const link = closest(event, '#grid a');
    if (link) left = { link, scrollY, hash: location.hash };
    // A count leads to the rows that it leaves, and not to where the reader was.
    if (closest(event, '[data-show]')) wasOnResult = false;
  });

  addEventListener('hashchange', ({ oldURL }) => {
    show();
    const isOnResult = !!openResult();
    const isBack = wasOnResult && !isOnResult && ['', '#grid', left?.hash].includes(location.hash);
    wasOnResult = isOnResult;
    if (!isBack) return;
    const cell = `#${oldURL.split('#')[1]?.split('/').slice(0, 3).join('/') ?? ''}`;
    const link =
      left?.link ??
      [...document.querySelectorAll<HTMLElement>('td a')].find((one) => one.getAttribute('href') === cell);
    link?.focus({ preventScroll: !!left });
    if (left) scrollTo(0, left.scrollY);
  });
}

/** On a narrow screen: opens a timeline at its violation, and keeps the names of its lanes in view. */
function followTimelines(): void {
  const showViolation = () => {
    for (const chart of document.querySelectorAll('article:target .chart')) {
      const [mark, frame] = [chart.querySelector('.wrong')?.getBoundingClientRect(), chart.getBoundingClientRect()];
      if (mark) chart.scrollLeft += mark.left - frame.left - 0.75 * frame.width;
    }
  };
  addEventListener('load', showViolation);
  addEventListener('hashchange', showViolation);

  const keepNames = (event: Event) => {
    const chart = closest(event, '.chart');
    const svg = chart?.querySelector('svg');
    if (chart && svg)
      svg.style.setProperty('--scrolled', `${(chart.scrollLeft * svg.viewBox.baseVal.width) / chart.scrollWidth}px`);
  };
  addEventListener('scroll', keepNames, { capture: true });
}

/** Shows the rows that have every typed word, and the verdict whose count is pressed. */
function filterRows(input: HTMLInputElement, found: HTMLElement): void {
  const plain = (text: string) => text.toLowerCase().replace(/[‘’`´]/g, "'");
  const rows = [...document.querySelectorAll<HTMLElement>('tbody tr[data-tags]')].map((row) => ({
    row,
    text: plain(`${row.textContent} ${row.getAttribute('data-search') ?? ''}`),
    tags: row.getAttribute('data-tags')?.split(' ') ?? [],
  }));
  // The name of a violation must match as a whole.
  const allPhrases = plain(input.getAttribute('data-phrases') ?? '').split('|');
  let tag = '';

  const apply = () => {
    // "DaemonSets" finds "DaemonSet", and "#107543" finds "107543".
    const typed = plain(input.value).replace(/\s+/g, ' ');
    const phrases = allPhrases.filter((phrase) => typed.includes(phrase));
    const words = [...phrases, ...typed.split(' ').map((word) => word.replace(/^#|(?<=\w{3})s$/g, ''))];
    for (const { row, text, tags } of rows)
      row.hidden = !words.every((word) => text.includes(word)) || (tag !== '' && !tags.includes(tag));
    for (const button of document.querySelectorAll('[data-show]'))
      button.setAttribute('aria-pressed', String(button.getAttribute('data-show') === tag));
    const shown = rows.filter(({ row }) => !row.hidden).length;
    const nothing = `No scenario matches. ${tag ? 'Press the count again to search them all.' : 'Try fewer words.'}`;
    found.textContent = shown === 0 ? nothing : shown < rows.length ? `${shown} of ${rows.length} scenarios` : '';
    history.replaceState({ text: input.value, tag } satisfies Filter, '');
  };
  const restore = () => {
    const kept = history.state as Filter | null;
    if (kept) [input.value, tag] = [kept.text, kept.tag];
    apply();
  };
  addEventListener('input', apply);
  addEventListener('pageshow', restore);
  addEventListener('hashchange', apply);

  addEventListener('click', (event) => {
    const pressed = closest(event, '[data-show]')?.getAttribute('data-show');
    if (!pressed) return;
    const isOnResult = !!openResult();
    tag = pressed === tag && !isOnResult ? '' : pressed;
    apply();
    if (isOnResult) location.hash = 'grid';
  });
}

const [tip, missing, input, found] = ['tip', 'missing', 'filter', 'found'].map((id) => document.getElementById(id));
if (tip) enhance(tip);
if (missing) navigate(missing);
followTimelines();
// A report in which nothing ran has no grid.
if (input instanceof HTMLInputElement && found) filterRows(input, found);
