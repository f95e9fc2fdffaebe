#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { messageOf, UsageError } from '../core/schemas/errors.ts';
import { listenToNotices } from '../core/util/context.ts';
import { EXIT } from './exit-status.ts';
import { printNotice } from './output.ts';

const COMMANDS: Record<string, Record<string, string>> = {
  'Suites:': {
    init: "Write a config for a repository's agent, or a starter suite",
    validate: 'Check every file of a suite',
    import: 'Convert a promptfoo config, Harbor tasks or SWE-bench instances into a suite',
    push: 'Publish a suite by name, for the Temporal UI and schedules',
  },
  'Runs:': {
    run: 'Run a suite and print its report',
    runs: 'List runs',
    status: "Show a run's progress, shards and errors",
    pause: 'Stop starting trials',
    cancel: 'Stop starting trials and end those in flight',
    resume: 'Continue after a pause, cancel, crash or spent budget',
    retry: 'Run errored trials again',
    schedule: 'Run a pushed suite on a timetable',
    rm: 'Delete runs',
    prune: 'Delete old runs, and what no run uses',
  },
  'Results:': {
    report: "Print a run's report",
    results: 'Print one line per trial',
    trace: 'Show one trial',
    compare: "Hold one run or version to another, with the gate's verdict",
    baseline: 'Pin the results that later runs are held to',
    view: 'Open the web viewer',
  },
  'Grading and production:': {
    regrade: "Grade a run's stored traces by today's checks",
    replay: 'Rerun a trial from its recorded model replies',
    calibrate: "Measure the judge against people's grades",
    ingest: 'Grade production traces as a run',
    promote: 'Make a new task out of a trace',
  },
  'Services:': {
    up: 'Start the local services',
    down: 'Stop the local services',
    doctor: 'Say what is missing and how to fix it',
    worker: 'Run a standing worker',
  },
};

async function main(words: string[]): Promise<void> {
  const program = new Command('passk')
    .description('Says whether an AI agent works every time, and whether a change made it worse.')
    .version('0.1.0')
    .exitOverride();
  const called = words[0] === 'help' ? words[1] : words[0];
  for (const [group, commands] of Object.entries(COMMANDS)) {
    for (const [name, description] of Object.entries(commands)) {
      const command = program.command(name).description(description).helpGroup(group).allowExcessArguments(false);
      // Only the called command's modules are loaded, which keeps start-up short.
      if (name === called) (await import(`./commands/${name}.ts`)).default(command);
    }
  }
  await program.parseAsync(words, { from: 'user' });
}

function reportFailure(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  printNotice(`passk: ${messageOf(error)}`);
  if (process.env.PASSK_DEBUG) console.error(error);
  return error instanceof UsageError ? EXIT.usage : EXIT.incomplete;
}

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

listenToNotices(printNotice);
try {
  await main(process.argv.slice(2));
} catch (error) {
  process.exitCode = reportFailure(error);
  // A request to a frozen service would otherwise keep the process alive.
  process.stdout.write('', () => setTimeout(process.exit, 1_000).unref());
}
