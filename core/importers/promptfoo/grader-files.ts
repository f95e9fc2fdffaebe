import { extname, resolve } from 'node:path';
import { packagePath } from '../../package-path.ts';
import { UsageError } from '../../schemas/errors.ts';
import type { FileEntry } from '../../schemas/files.ts';
import { readText } from '../../suite/read-text.ts';
import { textFile } from '../../suite/write-files.ts';

const GRADERS = { javascript: 'assertions.mjs', python: 'assertions.py' };
type Language = keyof typeof GRADERS;

/** The graders that stand in for promptfoo's assertions, and copies of the user's scripts that they call. */
export class GraderFiles {
  readonly #folder: string;
  readonly #used = new Set<Language>();
  readonly #scripts = new Map<string, { module: string; extension: string; code: string }>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** The entry for a task's `graders`. */
  use(language: Language): { use: string; name: string } {
    this.#used.add(language);
    return { use: `graders/${GRADERS[language]}#check`, name: `assert_${language}` };
  }

  /** Takes `file://PATH[:FUNCTION]`, and gives `MODULE[:FUNCTION]` as the grader knows it. */
  addScript(url: string, checkCode: (code: string) => void): string {
    const [, written = '', name = ''] = /^file:\/\/(.*?)(:\w+)?$/.exec(url) ?? [];
    const path = resolve(this.#folder, written);
    const code = readText(path);
    checkCode(code);
    if (/(?:from|require\(|import\(?) ?['"]\.\.?\//.test(code)) {
      throw new UsageError(`${written} imports other files. Put its code in one file.`);
    }
    const script = this.#scripts.get(path) ?? {
      module: `script_${this.#scripts.size + 1}`,
      extension: extname(path),
      code,
    };
    this.#scripts.set(path, script);
    return script.module + name;
  }

  entries(): FileEntry[] {
    return [...this.#used].flatMap((language) => {
      const isPython = language === 'python';
      const scripts = [...this.#scripts.values()].filter(({ extension }) => (extension === '.py') === isPython);
      const imports = scripts.map(({ module, extension }) =>
        isPython ? `import ${module}\n` : `export * as ${module} from './${module}${extension}';\n`,
      );
      const template = readText(packagePath(`core/importers/promptfoo/templates/${GRADERS[language]}`));
      return [
        textFile(`graders/${GRADERS[language]}`, template),
        textFile(`graders/scripts.${isPython ? 'py' : 'mjs'}`, imports.join('') || (isPython ? '' : 'export {};\n')),
        ...scripts.map(({ module, extension, code }) => textFile(`graders/${module}${extension}`, code)),
      ];
    });
  }
}
