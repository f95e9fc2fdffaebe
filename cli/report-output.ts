import { access, constants, mkdir, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Command } from 'commander';
import { reportJunit } from '../core/report/render/junit.ts';
import { reportMarkdown } from '../core/report/render/markdown.ts';
import { reportText } from '../core/report/render/terminal.ts';
import type { Report } from '../core/report/types.ts';
import { messageOf, UsageError } from '../core/schemas/errors.ts';
import { EXIT, exitStatusOf, type FailOn, failOnOption } from './exit-status.ts';
import { printJson, printNotice } from './output.ts';

interface FileFormat {
  help: string;
  render(report: Report): string | Promise<string>;
}

const FILE_FORMATS = {
  junit: { help: 'Also write JUnit XML', render: reportJunit },
  markdown: { help: 'Also write a Markdown summary, fit for a pull request', render: reportMarkdown },
  html: {
    help: 'Also write the report as one web page',
    render: async (report) => (await import('../viewer/html-report.ts')).htmlReport(report),
  },
} satisfies Record<string, FileFormat>;

export type ReportOptions = { json?: boolean; failOn?: FailOn } & { [format in keyof typeof FILE_FORMATS]?: string };

/** Adds the flags of a command that prints a report. A path that cannot be written is refused before its action. */
export function addReportOptions(command: Command): Command {
  command.option('--json', 'Print the report as JSON').addOption(failOnOption());
  for (const [name, { help }] of Object.entries(FILE_FORMATS)) command.option(`--${name} <file>`, help);
  return command.hook('preAction', () => checkReportPaths(command.opts()));
}

/** Prints the report, writes the files that were asked for, and sets the exit status. */
export async function printReport(
  report: Report,
  options: ReportOptions,
  textOf: (report: Report) => string = reportText,
): Promise<void> {
  process.exitCode = exitStatusOf(report.gate?.verdict, report.status === 'complete', options.failOn);
  // The files go first, since a reader that closes the pipe ends the command. One that fails costs nothing else.
  const failures: string[] = [];
  for (const { flag, path, format } of filesIn(options)) {
    try {
      await writeFile(path, await format.render(report));
    } catch (error) {
      const again = `passk report ${report.run_id} ${flag} FILE`;
      failures.push(`passk: ${flag} could not write "${path}": ${messageOf(error)}. To write it again: ${again}`);
      process.exitCode ||= EXIT.incomplete;
    }
  }
  if (options.json) printJson(report);
  else process.stdout.write(textOf(report));
  for (const failure of failures) printNotice(failure);
}

function filesIn(options: ReportOptions): { flag: string; path: string; format: FileFormat }[] {
  return Object.entries(FILE_FORMATS).flatMap(([name, format]) => {
    const path = options[name as keyof typeof FILE_FORMATS];
    return path === undefined ? [] : { flag: `--${name}`, path, format };
  });
}

async function checkReportPaths(options: ReportOptions): Promise<void> {
  for (const { flag, path } of filesIn(options)) await requireWritable(flag, path);
}

export async function requireWritable(flag: string, path: string): Promise<void> {
  try {
    await tryWriting(path);
  } catch (cause) {
    throw new UsageError(`${flag} cannot write to "${path}": ${messageOf(cause)}. Give another file.`, { cause });
  }
}

/** Makes the file's folder, and leaves the file itself as it was. */
async function tryWriting(path: string): Promise<void> {
  const existing = await stat(path).catch(() => undefined);
  if (existing?.isDirectory()) throw new Error('it is a folder');
  if (existing) return access(path, constants.W_OK);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, '');
  await rm(path);
}
