import type { Browser, PageEvent } from './browser.js';

/** The page's script. It is inlined by its source text, so it can use nothing from outside its own body. */
export function enhance(browser: Browser): void {
  const { document, location, navigator } = browser;
  const tip = document.querySelector('#tip');
  if (!tip) return;

  const showTip = ({ target, clientX }: PageEvent) => {
    const mark = target.closest('svg [aria-label], .change [aria-label]');
    tip.hidden = !mark;
    if (!mark) return;
    const { left, bottom } = mark.getBoundingClientRect();
    tip.textContent = mark.getAttribute('aria-label') ?? '';
    tip.style.left = `${Math.max(8, Math.min(clientX ?? left, browser.innerWidth - tip.offsetWidth - 24))}px`;
    tip.style.top = `${bottom + 8}px`;
  };
  browser.addEventListener('pointerover', showTip);
  browser.addEventListener('focusin', showTip);

  browser.addEventListener('keydown', ({ key }) => {
    if (key !== 'Escape') return;
    if (!tip.hidden) tip.hidden = true;
    else if (document.querySelector('article:target')) location.hash = 'grid';
  });

  // Back in the grid, the reader carries on from the cell that they opened.
  browser.addEventListener('hashchange', ({ oldURL = '' }) => {
    tip.hidden = true;
    if (document.querySelector('article:target')) return;
    const cell = `#${oldURL.split('#')[1]?.split('/').slice(0, 3).join('/') ?? ''}`;
    [...document.querySelectorAll('td a')].find((link) => link.getAttribute('href') === cell)?.focus();
  });

  browser.addEventListener('input', ({ target }) => {
    const words = (target.value ?? '').toLowerCase().split(' ');
    for (const row of document.querySelectorAll('tbody tr')) {
      row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
    }
  });

  browser.addEventListener('click', ({ target }) => {
    const command = target.closest('.replay button')?.previousElementSibling;
    if (!command) return;
    // Over plain HTTP there is no clipboard, and the selection is then ready for Ctrl-C.
    browser.getSelection().selectAllChildren(command);
    void navigator.clipboard?.writeText(command.textContent).then(() => (target.textContent = 'Copied'));
  });
}
