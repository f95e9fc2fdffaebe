// A manifest holds both the project's dependencies, which the agent may change, and settings of its test runner.

type JsonObject = Record<string, unknown>;

const RUNNER_KEYS = ['jest', 'mocha', 'ava', 'tap', 'vitest', 'c8', 'nyc'];
const TEST_SCRIPT = /test|check|verify|lint/;
const SECTION_START = /^(?=[ \t]*\[[^\n,=]*\][ \t]*(?:[#;].*)?\r?$)/m;
const RUNNER_SECTION = /^\s*\[\W*(tool\W+)?(pytest|coverage|tox|testenv)\b|pytest11|\bini_options\b|\baddopts\b/;
const VITEST_SETTINGS = /\btest["']?\s*[:,}]/;

/** The agent's manifest with the runner's settings as they were. `before` is empty where the agent added the file. */
export function withOriginalRunnerSettings(path: string, before: string, after: string): string {
  if (path.endsWith('.json')) return restorePackage(before, after);
  if (/\.(toml|cfg|ini)$/.test(path)) return restoreSections(before, after);
  return VITEST_SETTINGS.test(before + after) ? before || 'export default {};\n' : after;
}

function restorePackage(before: string, after: string): string {
  const [was, is] = [parseObject(before) ?? {}, parseObject(after)];
  // No runner reads a broken file, and the verifier should meet it as it is.
  if (!is) return after;
  const asLeft = JSON.stringify(is);
  for (const key of RUNNER_KEYS) is[key] = was[key];
  const [oldScripts, scripts] = [Object(was.scripts) as JsonObject, Object(is.scripts) as JsonObject];
  const names = new Set(Object.keys({ ...oldScripts, ...scripts }).filter((name) => TEST_SCRIPT.test(name)));
  for (const name of names) {
    scripts[name] = oldScripts[name];
    for (const [, called] of String(oldScripts[name]).matchAll(/\b(?:run|yarn|pnpm) +(?:-\S+ +)*(?!run )([\w:.-]+)/g)) {
      if (called && !called.startsWith('build')) names.add(called);
    }
  }
  if (names.size > 0) is.scripts = scripts;
  return JSON.stringify(is) === asLeft ? after : `${JSON.stringify(is, null, 2)}\n`;
}

function restoreSections(before: string, after: string): string {
  const sections = (text: string, ofRunner: boolean): string =>
    text
      .split(SECTION_START)
      .filter((section) => RUNNER_SECTION.test(section) === ofRunner)
      .map((section) => `${section.trim()}\n`)
      .join('\n');
  const original = sections(before, true);
  return original === sections(after, true) ? after : `${sections(after, false)}\n${original}`;
}

function parseObject(text: string): JsonObject | undefined {
  try {
    return Object(JSON.parse(text.replace(/^\uFEFF/, '')));
  } catch {
    return undefined;
  }
}
