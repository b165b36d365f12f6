// The little of the DOM that the page's script uses. TypeScript's own "dom" library is all or nothing for
// a project, and would let code for Node use `name`, `event` or `status` unnoticed.

export interface PageElement {
  hidden: boolean;
  textContent: string;
  value?: string;
  offsetWidth: number;
  style: { left: string; top: string };
  previousElementSibling: PageElement | null;
  closest(selector: string): PageElement | null;
  getAttribute(name: string): string | null;
  getBoundingClientRect(): { left: number; bottom: number };
  focus(): void;
}

export interface PageEvent {
  target: PageElement;
  key?: string;
  clientX?: number;
  oldURL?: string;
}

export interface Browser {
  document: {
    querySelector(selector: string): PageElement | null;
    querySelectorAll(selector: string): Iterable<PageElement>;
  };
  location: { hash: string };
  navigator: { clipboard?: { writeText(text: string): Promise<void> } };
  innerWidth: number;
  addEventListener(type: string, listener: (event: PageEvent) => void): void;
  getSelection(): { selectAllChildren(element: PageElement): void };
}
