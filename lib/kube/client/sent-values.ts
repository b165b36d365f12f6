import { isObject } from '../../input/json.js';
import { maskValue, neverMask } from '../../support/masking.js';

/** What identifies an object or decides where its pods run. Reports show it. Any other value may be a secret. */
const SHOWN =
  /^(apiVersion|apiGroup|kind|name|namespace|labels|selector|affinity|tolerations|taints|topologySpreadConstraints|image|finalizers|ownerReferences|\w+(Name|Selector|KeyRef))$/;
/** The API's own words and numbers. */
const OF_THE_API =
  /^(uid|resourceVersion|limits|requests|hard|accessModes|protocol|fieldPath|(restart|dns|imagePull)Policy)$/;
/** An argument with no value. A program that refuses it should be able to say which it is. */
const FLAG = /^--[a-z]+(-[a-z]+)*$/;
/** The keys of these are the user's own, so a key such as `name` means nothing there. */
const FREE_FORM = /^(data|stringData|binaryData|annotations)$/;
/** These hold states, rules and schemas, whose words the API server's messages use too. */
const WITHOUT_SECRETS =
  /\/status$|^\/api\/v1\/nodes|^\/apis\/(coordination|apiextensions|admissionregistration|rbac\.authorization|authorization)\.k8s\.io\//;

/** Has the values of a request's body masked wherever another program quotes them later. */
export function noteSentValues(path: string, body: unknown): void {
  path.split('/').forEach(neverMask);
  if (!WITHOUT_SECRETS.test(path)) visit(body, (text) => FLAG.test(text) || maskValue(text));
}

function visit(value: unknown, onText: (text: string) => void, isFreeForm = false): void {
  if (typeof value === 'string') onText(value);
  else if (Array.isArray(value)) for (const item of value) visit(item, onText, isFreeForm);
  if (!isObject(value)) return;
  for (const [key, inner] of Object.entries(value)) {
    if (isFreeForm) visit(key.startsWith('evictest/') || inner, onText, true);
    else if (FREE_FORM.test(key) && onText !== neverMask) visit(inner, maskInBothEncodings, true);
    else if (!OF_THE_API.test(key)) visit(inner, SHOWN.test(key) ? neverMask : onText);
  }
}

/** The API server stores a Secret's values in base64, and programs use them decoded. */
function maskInBothEncodings(text: string): void {
  const decoded = Buffer.from(text, 'base64');
  maskValue(text);
  maskValue(decoded.toString('base64') === text ? decoded.toString() : '');
  maskValue(text.length < 5 ? '' : Buffer.from(text).toString('base64'));
}
