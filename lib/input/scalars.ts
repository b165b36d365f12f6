import { FAILSAFE_SCHEMA, Type } from 'js-yaml';

const NULL = /^(~|null|Null|NULL|)$/;
const TRUE = /^(y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/;
const FALSE = /^(n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/;
const RADIX = /^[-+]?0(x[\da-f]+|o[0-7]+|b[01]+)$/i;
const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
export const OCTAL = /^[-+]?0[0-7]+$/;

function numberOf(text: string): number {
  if (!/^[-+.\d]/.test(text)) return NaN;
  const digits = text.replaceAll('_', '');
  const [sign, unsigned] = [digits.startsWith('-') ? -1 : 1, digits.replace(/^[-+]/, '')];
  if (OCTAL.test(digits)) return sign * parseInt(unsigned, 8);
  return RADIX.test(digits) || DECIMAL.test(digits) ? sign * Number(unsigned) : NaN;
}

function scalar(name: string, resolve: (text: string) => boolean, construct: (text: string) => unknown): Type {
  return new Type(`tag:yaml.org,2002:${name}`, {
    kind: 'scalar',
    resolve: (text: string | null) => resolve(text ?? ''),
    construct,
  });
}

const isNull = (text: string) => NULL.test(text);
const isBoolean = (text: string) => TRUE.test(text) || FALSE.test(text);
const isNumber = (text: string) => Number.isFinite(numberOf(text));
const always = () => true;

/**
 * The scalars of kubectl's parser, which follows neither YAML 1.1 nor 1.2: `yes` is true, `060` is 48 and `1e3` is
 * 1000, but dates and `1:30` stay text. It ignores tags that it does not know.
 */
export const KUBECTL_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar('null', isNull, () => null),
    scalar('bool', isBoolean, (text) => TRUE.test(text)),
    scalar('float', isNumber, numberOf),
  ],
  explicit: [
    scalar('int', isNumber, numberOf),
    scalar('binary', always, (text) => Buffer.from(text, 'base64').toString()),
    ...(['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
  ],
});
