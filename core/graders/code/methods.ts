import type { Source } from './find-source.ts';

const WRAPPER = 'passk_method';

/** The class that has a method of this name, which may be written `Class.method`. */
export function classWithMethod(text: string, name: string, isPython: boolean): string | undefined {
  const [method = '', wanted] = name
    .replaceAll('$', () => '\\$')
    .split('.')
    .reverse();
  const definition = isPython
    ? String.raw`^[ \t]+(?:async +)?def +${method} *\(`
    : String.raw`(?:^|[{};])[ \t]*(?:(?:public|static|async) +)*${method} *(?:<[^>\n]{0,80}>)?\([^;]{0,500}?\)[^;\n=]{0,200}\{`;
  const classes = text.split(/^(?=(?:export +(?:default +)?)?class )/m).flatMap((part) => {
    const owner = /^(?:export +(?:default +)?)?class +([\w$]+)/.exec(part)?.[1];
    const fits = owner && (wanted === undefined || new RegExp(`^${wanted}$`).test(owner));
    return fits && new RegExp(definition, 'm').test(part) ? [owner] : [];
  });
  return classes.at(-1);
}

/** The source with a function that calls the method on a new instance, and that function's name. */
export function withMethodAsFunction(source: Source, name: string): { source: Source; name: string } | undefined {
  const isPython = source.path.endsWith('.py');
  const owner = classWithMethod(source.text, name, isPython);
  if (owner === undefined) return undefined;
  const method = name.split('.').at(-1);
  const wrapper = isPython
    ? `def ${WRAPPER}(*args):
    is_static = isinstance(vars(${owner}).get("${method}"), (staticmethod, classmethod))
    return (${owner} if is_static else ${owner}()).${method}(*args)`
    : `;function ${WRAPPER}(...args) { return (${owner}.prototype.${method} ? new ${owner}() : ${owner}).${method}(...args); }`;
  return { source: { ...source, text: `${source.text}\n${wrapper}\n` }, name: WRAPPER };
}
