import { expect } from 'chai';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT } from '../support/cli.js';
import { blocks, PAGES, read } from './pages.js';
import { references } from './references.js';

const flagsIn = (section) => /^Options: .*/m.exec(section)[0].match(/--[a-z-]+/g);

describe('the manual', () => {
  it('has its generated pages as `npm run docs` would write them', async () => {
    for (const [path, text] of Object.entries(await references())) expect(read(path), path).to.equal(text);
  });

  it('shows only commands, flags and scenarios that exist', () => {
    const [options, catalogue] = [read('docs/reference/options.md'), read('docs/catalogue.md')];
    const commands = blocks('sh').flatMap((text) => [...text.matchAll(/\bevictest ([a-z]+)([^#\n|]*)/g)]);
    expect(commands).to.have.length.above(15);
    for (const [line, command, rest] of commands) {
      const section = options.split('\n### ').find((text) => text.startsWith(`${command}\n`));
      expect(section, line).to.be.a('string');
      for (const [flag] of rest.matchAll(/--[a-z-]+/g)) expect(flagsIn(section), line).to.include(flag);
      const id = command === 'run' && /^ ([a-z][a-z-]*)( |$)/.exec(rest)?.[1];
      if (id) expect(catalogue, line).to.include(`\`${id}\``);
    }
  });

  it("gives CI jobs the versions of GitHub's actions that the project itself uses", () => {
    const own = ['actions/setup/action.yml', 'workflows/nightly.yml'].map((file) => read(`.github/${file}`)).join('');
    const majors = new Map(
      [...own.matchAll(/(actions\/[\w-]+)@\w+ # (v\d+)/g)].map(([, name, major]) => [name, major]),
    );
    const shown = [...read('docs/nightly.md').matchAll(/(actions\/[\w-]+)@(v\d+)/g)].filter(([, name]) =>
      majors.has(name),
    );
    expect(shown).to.have.length(3);
    for (const [text, name, major] of shown) expect(major, text).to.equal(majors.get(name));
  });

  it('links only to files and headings that exist', () => {
    for (const page of PAGES) {
      for (const [, path, heading] of read(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)) {
        const target = path ? join(dirname(page), path) : page;
        expect(existsSync(join(ROOT, target)), `${page}: ${path}`).to.equal(true);
        if (!heading) continue;
        const headings = [...read(target).matchAll(/^#+ (.*)/gm)].map(([, text]) =>
          text
            .toLowerCase()
            .replace(/[^\w -]/g, '')
            .replaceAll(' ', '-'),
        );
        expect(headings, page).to.include(heading);
      }
    }
  });
});
