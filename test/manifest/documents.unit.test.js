import { expect } from 'chai';
import fc from 'fast-check';
import { dump } from 'js-yaml';
import { parseDocuments } from '#lib/input/documents.js';
import { Budget, FILE_LIMITS } from '#lib/input/limits.js';

const parse = (text) => parseDocuments(text, 'f.yaml');
const valuesOf = (text) => parse(text).map(({ value }) => value);

describe('reading documents', () => {
  // The right-hand sides are what `kubectl label --local -o json` printed.
  const scalars = {
    yes: true,
    Off: false,
    n: false,
    '~': null,
    '060': 48,
    '-060': -48,
    '089': 89,
    '0o17': 15,
    '0x1f': 31,
    '0b11': 3,
    '30.0': 30,
    '1e3': 1000,
    '1_000': 1000,
    _1: '_1',
    '1:30': '1:30',
    '2024-01-01': '2024-01-01',
    '"060"': '060',
    '!!str 1': '1',
    '!!binary aGk=': 'hi',
    '!custom text': 'text',
  };
  for (const [typed, value] of Object.entries(scalars)) {
    it(`reads ${typed} as kubectl does`, () => expect(valuesOf(`a: ${typed}`)).to.eql([{ a: value }]));
  }

  const streams = {
    'empty documents': ['---\n---\n# c\n---\na: 1\n--- # c\nnull\n---\na: 2\n...\n---\n', [{ a: 1 }, { a: 2 }]],
    'JSON objects in a row': ['{"a": "}{\\""}\n{\n\t"a": 2\n}{"a":3}', [{ a: '}{"' }, { a: 2 }, { a: 3 }]],
    'JSON objects between separators': ['{"a": 1}\n---\n{"a": 2}\n', [{ a: 1 }, { a: 2 }]],
    'joined files with byte-order marks': [
      'a: 1\r\n---\r\n\uFEFFa: 2\r\n\uFEFF---\na: 3',
      [{ a: 1 }, { a: 2 }, { a: 3 }],
    ],
    'a bracket closed under its key': ['a:\n  b: [\n    1,\n  ]\n', [{ a: { b: [1] } }]],
    'brackets that go on under their key': ['a:\n  b: [p,\n  q]', [{ a: { b: ['p', 'q'] } }]],
    'quoted text that goes on under its key': ['a:\n  b: "p\n  q"\nc: \'r\ns\'', [{ a: { b: 'p q' }, c: 'r s' }]],
    'a comment right after a quote or a comma': ['a: "p"#c\nb: [q,#c\n  r]', [{ a: 'p', b: ['q', 'r'] }]],
    'a separator inside a block of text': ['a: |\n  x\n  ---\n  z\n', [{ a: 'x\n---\nz\n' }]],
    'an empty item at the end of an inner list': ['- a:\n  - # c\n\n- b', [[{ a: [null] }, 'b']]],
    'a lone dash in a block of text': ['- |\n  -\n- b', [['-\n', 'b']]],
    'no-break spaces in prose, in quotes and in a block': [
      'a: 5\u00A0km away\n"\u00A0": "\u00A0"\nb: |\n  \u00A0x',
      [{ a: '5\u00A0km away', '\u00A0': '\u00A0', b: '\u00A0x\n' }],
    ],
    'a key after a merge': ['a: &a {k: 1, j: 1}\nb: {<<: *a, k: 2}', [{ a: { k: 1, j: 1 }, b: { k: 2, j: 1 } }]],
    'a key before a merge, which loses': ['a: &a {k: 1}\nb: {k: 2, <<: *a}', [{ a: { k: 1 }, b: { k: 1 } }]],
    'several merges, of which the first wins': ['b: {<<: [{k: 1}, {k: 2, j: 2}]}', [{ b: { k: 1, j: 2 } }]],
  };
  for (const [name, [text, values]] of Object.entries(streams)) {
    it(`reads ${name}`, () => expect(valuesOf(text)).to.eql(values));
  }

  it('gives each alias its own copy, which a caller may change', () => {
    const [{ a, b }] = valuesOf('a: &a {list: [1]}\nb: *a');
    a.list.push(2);
    expect(b.list).to.eql([1]);
  });

  it('treats __proto__ as a key like any other', () => {
    const [{ a }] = valuesOf('a: {<<: {__proto__: {kind: Pod}}}');
    expect(a.kind).to.equal(undefined);
    expect(Object.keys(a)).to.eql(['__proto__']);
  });

  it('lets the last duplicate win, and warns once, in its own document', () => {
    const [first, second] = parse('a: 1\n---\nb: &b {k: 1, k: 2}\n');
    expect(first.warnings).to.eql([]);
    expect(second.value).to.eql({ b: { k: 2 } });
    expect(second.warnings).to.have.length(1);
    expect(second.warnings[0]).to.match(/^f\.yaml:3:14: "k" is given twice/);
  });

  it('warns of an octal, unless it is a file mode', () => {
    const [{ warnings }] = parse('seconds: 060 # a minute\ndefaultMode: 0644\nplain: 60');
    expect(warnings).to.eql(['f.yaml:1:10: 060 is octal, and means 48. Drop the leading zero.']);
  });

  it('locates keys, values, merged keys and the ancestor of what is absent', () => {
    const [, source] = parse(
      'a: 1\r\n---\r\nbase: &b\r\n  k: v\r\nlist: # c\r\n  -\r\n  - <<: *b\r\n    j: [p, q]\r\n',
    );
    const at = (...args) => Object.values(source.locate(...args)).join(':');
    expect(at(['list'], 'key')).to.equal('5:1');
    expect(at(['list'])).to.equal('6:3');
    expect(at(['list', 1, 'j', 1])).to.equal('8:12');
    expect(at(['list', 1, 'k'])).to.equal('4:6');
    expect(at(['list', 1, 'absent', 0])).to.equal('7:5');
  });

  it('reads back generated values in block, flow and JSON form, and locates every word', () => {
    const word = fc.stringMatching(/^w[a-z]{1,6}$/);
    const { tree } = fc.letrec((tie) => ({
      tree: fc.dictionary(word, tie('value'), { maxKeys: 4, noNullPrototype: true }),
      value: fc.oneof(
        { maxDepth: 4 },
        word,
        fc.oneof(fc.integer(), fc.boolean(), fc.constant(null)),
        fc.array(tie('value'), { maxLength: 4 }),
        tie('tree'),
      ),
    }));
    const forms = [
      (value) => dump(value),
      (value) => dump(value, { noArrayIndent: true, styles: { '!!null': 'empty' } }),
      (value) => dump(value, { flowLevel: 0 }),
      (value) => JSON.stringify(value, null, '\t'),
    ];
    const property = fc.property(tree, fc.constantFrom(...forms), (value, write) => {
      const text = write(value);
      const [source] = parse(text);
      expect(source.value).to.eql(value);
      const textAt = ({ line, column }) => text.split('\n')[line - 1].slice(column - 1);
      (function check(part, path) {
        if (typeof path.at(-1) === 'string')
          expect(textAt(source.locate(path, 'key'))).to.match(RegExp(`^"?${path.at(-1)}`));
        if (typeof part === 'string') expect(textAt(source.locate(path))).to.match(RegExp(`^"?${part}`));
        else if (Array.isArray(part)) part.forEach((item, index) => check(item, [...path, index]));
        else for (const [key, item] of Object.entries(part ?? {})) check(item, [...path, key]);
      })(value, []);
    });
    fc.assert(property, { seed: 5, numRuns: 500 });
  });

  const levels = (count, line) => Array.from({ length: count }, (_, index) => line(index + 1)).join('\n');
  const refused = {
    'a tab': ['a:\n\t- b', /^f\.yaml:2:1: .*tab/],
    'a template action': ['a: 1\n{{- with .Values.x }}\nb: 2\n{{- end }}', /^f\.yaml:2:1: .*not rendered/],
    'a template value, which is valid YAML': ['a: 1\nb: {{ .Values.x }}', /^f\.yaml:2:\d+: .*not rendered/],
    'a cut-off file': ['a: 1\n---\nb: "x\n', /^f\.yaml:3:\d+: not valid YAML/],
    'a no-break space': ['a:\u00A01\nb: 2', /^f\.yaml:1:3: .*no-break/],
    'no-break spaces as indentation, which is valid YAML': ['a:\n  b: 1\n\u00A0\u00A0c: 2', /^f\.yaml:3:1: .*no-break/],
    'a no-break space after a dash': ['a:\n  -\u00A0b', /^f\.yaml:2:4: .*no-break/],
    'a no-break space after a colon': ['a:\n  b:\u00A0c', /^f\.yaml:2:5: .*no-break/],
    'a no-break space after a word': ['a: 30\u00A0', /^f\.yaml:1:6: .*no-break/],
    'a space with no width in a key': ['a: 1\nb\u200Bc: 2', /^f\.yaml:2:2: .*U\+200B/],
    'too many lines': ['\n'.repeat(5e6 + 1), /^f\.yaml:5000001:1: .*5 million lines/],
    'a Markdown fence': ['```yaml\na: 1\n```', /^f\.yaml:1:1: .*fence/],
    'binary data': ['a: \0', /not text/],
    'an alias inside its anchor': ['a: &a [*a]', /^f\.yaml:1:8: .*contains it/],
    'a merge of text': ['a: {<<: text}', /^f\.yaml:1:9: "<<" takes mappings/],
    'aliases that multiply': [`a0: &a0 [x]\n${levels(40, (n) => `a${n}: &a${n} [*a${n - 1}, *a${n - 1}]`)}`, /16 MiB/],
    'aliases of long text': [`a: &a ${'x'.repeat(1e6)}\nb: [${'*a, '.repeat(20)}]`, /16 MiB/],
    'deep nesting': ['['.repeat(1e5), /100 levels/],
    'deep nesting by alias': [`a0: &a0 [x]\n${levels(200, (n) => `a${n}: &a${n} [*a${n - 1}]`)}`, /100 levels/],
  };
  for (const [name, [text, message]] of Object.entries(refused)) {
    it(`refuses ${name}`, () =>
      expect(() => parse(text))
        .to.throw(message)
        .with.property('name', 'InputError'));
  }

  it('names a no-break space wherever it takes the place of a plain one', () => {
    const text = 'a: 1 # c\nb:\n  - c: "d"\n    e: [f, g]\n  - { h: i, j: k }\n  - l\n--- # m\nn:\n  o: p\n';
    for (const { index } of text.matchAll(/(?<!#) /g)) {
      const changed = `${text.slice(0, index)}\u00A0${text.slice(index + 1)}`;
      expect(() => parse(changed), changed).to.throw(/no-break space/);
    }
  });

  const parseWithin = (values, text) => parseDocuments(text, 'f.yaml', new Budget({ ...FILE_LIMITS, values }));

  it('refuses too many values or levels before it parses any', () => {
    const broken = 'a: *unknown\n';
    expect(() => parseWithin(50, broken)).to.throw(/not valid YAML/);
    for (const many of [`b: [${'1,'.repeat(50)}]`, 'b: 1\n'.repeat(25), '- "b"\n'.repeat(50), '---\n'.repeat(50)])
      expect(() => parseWithin(50, broken + many)).to.throw(/limit of 50 keys and values/);
    for (const deep of [`b: ${'['.repeat(200)}`, '- '.repeat(200), levels(200, (n) => `${' '.repeat(n - 1)}b:`)])
      expect(() => parse(broken + deep)).to.throw(/100 levels/);
  });

  it('does not count what only looks like values, in text and comments', () => {
    const noise = '[{1,'.repeat(200);
    const text = [
      `a: "\\" ${noise}\n  b: ${noise}" # ${noise}`,
      `c: 'it''s ${noise}'`,
      `d: &d |\n  b: ${noise}\n\n  - ${noise}`,
      `e:\n- f: folded\n    ${noise}\n    "${noise}`,
    ].join('\n');
    for (const written of [text, text.replaceAll('\n', '\r\n')]) {
      expect(parseWithin(12, written)[0].value).to.have.keys('a', 'c', 'd', 'e');
      expect(() => parseWithin(11, written)).to.throw(/limit of 11 keys/);
    }
  });

  it('never quotes the text around an error, which may be a secret', () => {
    expect(() => parse('password: hunter2\n  bad: [')).to.throw(/^(?![^]*hunter2)/);
  });
});
