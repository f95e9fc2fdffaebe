import { readFileSync, writeFileSync } from 'node:fs';
import { Script } from 'node:vm';

// Usage: start.cjs PROGRAM [--compile]
// Runs a program from byte code, which `--compile` makes once for all sandboxes as the runtime is installed.

const [program, flag] = process.argv.slice(2);
const filename = `${__dirname}/${program}.cjs`;
const byteCodeFile = `${__dirname}/${program}.bytecode`;
const source = `(require) => {${readFileSync(filename, 'utf8')}\n}`;

function compile(): void {
  const { setFlagsFromString } = process.getBuiltinModule('node:v8');
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename });
  // V8 takes byte code only under the flags with which it was saved.
  setFlagsFromString('--lazy');
  writeFileSync(byteCodeFile, script.createCachedData());
}

if (flag === '--compile') compile();
else new Script(source, { filename, cachedData: readFileSync(byteCodeFile) }).runInThisContext()(require);
