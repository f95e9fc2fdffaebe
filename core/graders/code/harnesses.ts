/**
 * Both harnesses read `{code, path, name, cases, marker}` from standard input, where `cases` is JSON text.
 * They print one line a case: the marker, then `{value}` or `{error}`.
 * They never see what is expected, so code that forges these lines gains nothing.
 * What the code prints goes to standard error.
 */

export const NODE_HARNESS = String.raw`
(async () => {
  const { readFileSync } = await import('node:fs');
  const { createRequire } = await import('node:module');
  const { dirname } = await import('node:path');
  const { code, format, path, name, cases: casesJson, marker } = JSON.parse(readFileSync(0, 'utf8'));
  // An integer that a number cannot hold crosses JSON as text behind the marker, and reaches the code as a bigint.
  const markBig = (token) =>
    /^-?\d+$/.test(token) && !(Number.isFinite(Number(token)) && BigInt(Number(token)) === BigInt(token))
      ? '"' + marker + token + '"'
      : token;
  const cases = JSON.parse(casesJson.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/g, markBig), (_key, value) =>
    typeof value === 'string' && value.startsWith(marker) ? BigInt(value.slice(marker.length)) : value,
  );
  const write = process.stdout.write.bind(process.stdout);
  const exit = process.exit.bind(process);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  const plain = (_key, value) => {
    if (value instanceof Set || ArrayBuffer.isView(value)) return [...value];
    if (value instanceof Map) return Object.fromEntries(value);
    if (typeof value === 'bigint' || (Number.isInteger(value) && !Number.isSafeInteger(value))) return marker + BigInt(value);
    const isJson = typeof value === 'number' ? Number.isFinite(value) : !['function', 'symbol'].includes(typeof value);
    return isJson ? value : '<' + String(value) + '>';
  };
  const toJson = (line) => JSON.stringify(line, plain).replace(new RegExp('"' + marker + '(-?\\d+)"', 'g'), '$1');
  const report = (line) => new Promise((done) => write('\n' + marker + toJson(line) + '\n', done));

  try {
    Object.assign(globalThis, { require: createRequire(path), __filename: path, __dirname: dirname(path) });
    if (format === 'esm') await import('data:text/javascript,' + encodeURIComponent(code));
    else new Function('require', 'module', code)(globalThis.require, { exports: {} });
    if (typeof globalThis.passkFound !== 'function') throw new Error(name + ' is not a function');
  } catch (error) {
    console.error(String(error));
    exit(1);
  }
  for (const args of cases) {
    try {
      await report({ value: (await globalThis.passkFound(...args)) ?? null });
    } catch (error) {
      await report({ error: String(error) });
    }
  }
  exit(0);
})();
`;

export const PYTHON_HARNESS = String.raw`
import sys
sys.path = [entry for entry in sys.path if entry]
import json, os, types

if hasattr(sys, "set_int_max_str_digits"):
    sys.set_int_max_str_digits(0)
job = json.loads(sys.stdin.buffer.read())
results = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

def plain(value):
    if isinstance(value, (set, frozenset)):
        return sorted(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError("returned " + repr(value) + ", which is not JSON")

folder, file = os.path.split(job["path"])
sys.path[:0] = [folder, os.getcwd()]
sys.argv = [job["path"]]
module = sys.modules["passk_solution"] = types.ModuleType("passk_solution")
module.__file__ = job["path"]
module.__package__ = os.path.relpath(folder).replace(os.sep, ".").strip(".")
exec(compile(job["code"], job["path"], "exec"), module.__dict__)
function = getattr(module, job["name"])

for args in json.loads(job["cases"]):
    try:
        value = function(*args)
        if isinstance(value, types.CoroutineType):
            import asyncio
            value = asyncio.run(value)
        line = json.dumps({"value": value}, default=plain, allow_nan=False)
    except Exception as error:
        line = json.dumps({"error": type(error).__name__ + ": " + str(error)})
    print("\n" + job["marker"] + line, file=results, flush=True)
sys.stdout.flush()
os._exit(0)
`;
