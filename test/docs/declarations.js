import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { ROOT } from '../support/cli.js';

const oneLine = (text) => text.replace(/\s+/g, ' ').trim();
const commentOf = (node) => oneLine(ts.getTextOfJSDocComment(node.jsDoc?.at(-1)?.comment) ?? '');

/** Follows imports and exports from a file of declarations. Those files have no member that is marked as internal. */
function find(name, path) {
  const { statements } = ts.createSourceFile(path, readFileSync(path, 'utf8'), ts.ScriptTarget.Latest, true);
  const node = statements.find((one) => one.name?.text === name);
  if (node) return { node, path };
  const from = statements.find((one) =>
    (one.exportClause ?? one.importClause?.namedBindings)?.elements?.some((element) => element.name.text === name),
  );
  const next = from && join(dirname(path), from.moduleSpecifier.text.replace(/\.js$/, '.d.ts'));
  if (!next || !existsSync(next)) throw new Error(`${path} does not declare ${name}.`);
  return find(name, next);
}

function membersOf({ node, path }) {
  const inherited = (node.heritageClauses?.[0].types ?? []).flatMap(({ expression, typeArguments = [] }) => {
    if (expression.text !== 'Pick') return membersOf(find(expression.text, path));
    const [base, keys] = typeArguments.map((one) => one.getText());
    return membersOf(find(base, path)).filter(({ name }) => keys.includes(`'${name}'`));
  });
  const isPublic = ({ name, modifiers = [] }) =>
    name && ts.isIdentifier(name) && !modifiers.some(({ kind }) => kind === ts.SyntaxKind.PrivateKeyword);
  const own = node.members.filter(isPublic).map((member) => {
    const signature = oneLine(member.getText())
      .replace(/^(readonly|get (\w+)\(\)) ?/, '$2')
      .replace(/;( \})|;$/g, '$1');
    return { name: member.name.text, signature, comment: commentOf(member) };
  });
  return [...inherited, ...own];
}

/** A class or an interface of the built package, with its doc comments. `file` is below lib/. */
export function declarationOf(name, file = 'index') {
  const found = find(name, join(ROOT, 'dist/lib', `${file}.d.ts`));
  return { comment: commentOf(found.node), members: membersOf(found) };
}
