import { Recorder } from '../sandbox/downloads/recorder.ts';
import { writeRecording } from '../sandbox/downloads/recording.ts';
import type { Engine, Sandbox } from '../sandbox/types.ts';
import { UsageError } from '../schemas/errors.ts';
import type { OpenBlob, ReadBlob } from '../schemas/files.ts';
import type { Run } from '../schemas/run.ts';
import { toolsOfTask } from '../schemas/service-tools.ts';
import type { Suite, Version } from '../schemas/suite.ts';
import { commandVerificationOf, type Task } from '../schemas/task.ts';
import { Toolbox } from '../tools/toolbox.ts';
import { imageKey, imageSpecOf } from '../trial/needs.ts';
import { openSandbox } from '../trial/open-sandbox.ts';
import { solutionOf } from '../trial/scripted-model.ts';
import { imageSpecOfVerifier, runVerifier } from '../trial/verification.ts';
import { readWhole } from '../util/blobs.ts';
import { notice } from '../util/context.ts';

const MAX_NAMED_FAILURES = 5;
const NO_REQUEST =
  'It failed and sent no request to its proxy. Have it follow HTTPS_PROXY, or remove verification.downloads.';
/** A slow network must not cut a recording short. The task's own time-out is for trials, which have none to wait for. */
const RECORDING_SECONDS = 1800;

/** A suite whose images and tools are ready. */
export interface PreparedParts extends Pick<Run, 'images' | 'tools'> {
  engine: Pick<Engine, 'start' | 'keepFolder' | 'openFolder'>;
  suite: Suite;
  openBlob: OpenBlob;
}

/** The id of the image that holds what the task's verifier downloads. It is recorded once for each content. */
export function recordDownloads(task: Task, version: Version, parts: PreparedParts): Promise<string> {
  const { files, sandbox, services, verification, solution } = task;
  const specs = [imageSpecOf(task, version), imageSpecOfVerifier(task)];
  const images = specs.map((spec) => spec && parts.images[imageKey(spec)]);
  const content = { images, files, sandbox, services, verification, solution };
  return parts.engine.keepFolder(content, (folder) => record(task, version, parts, folder));
}

async function record(task: Task, version: Version, parts: PreparedParts, folder: string): Promise<void> {
  const { engine, suite, images, tools, openBlob } = parts;
  const readBlob: ReadBlob = async (hash) => readWhole(await openBlob(hash));
  notice(`Recording what the verifier of ${task.task_id} downloads, once`);
  const workshop = { engine, version, run: { run_id: 'preparation', images }, signal: new AbortController().signal };
  const context = { task, described: toolsOfTask(task, tools), bundle: suite.tools, readBlob, openBlob };
  const toolbox = await Toolbox.open(context, ['Bash']);
  await using sandbox = await openSandbox({ ...workshop, task, openBlob, planned: { version } }, engine, toolbox);
  await solve(task, sandbox, toolbox);

  await using recorder = new Recorder(folder);
  const submission = { sandbox, task: withTimeToDownload(task), answer: null, changedFiles: null, openBlob };
  const output = await runVerifier(submission, workshop, (download, response) => recorder.answer(download, response));
  const { replies, failures } = await recorder.finish();
  const passed = output?.passed ?? false;
  if (!passed && (failures.length > 0 || Object.keys(replies).length === 0)) {
    const causes =
      failures.length > 0 ? ['These downloads failed:', ...failures.slice(0, MAX_NAMED_FAILURES)] : [NO_REQUEST];
    throw new UsageError(
      `Its verifier could not be recorded, so no agent could pass. ${causes.join('\n  ')}\n${output?.evidence}`,
    );
  }
  if (!passed && task.solution) notice(`The solution of ${task.task_id} fails its verifier. ${output?.evidence}`);
  await writeRecording(folder, { format: 1, passed, replies });
}

function withTimeToDownload(task: Task): Task {
  const verification = commandVerificationOf(task.verification);
  const timeout_seconds = (verification?.timeout_seconds ?? 0) + RECORDING_SECONDS;
  return { ...task, verification: verification && { ...verification, timeout_seconds } };
}

/** The solution has no network, as an agent has none, so it leaves the sandbox as a trial would. */
async function solve(task: Task, sandbox: Sandbox, toolbox: Toolbox): Promise<void> {
  for (const move of solutionOf(task)) {
    if ('tool' in move) await toolbox.call(sandbox, toolbox.identify(move.tool).tool, move.arguments);
  }
  if (!commandVerificationOf(task.verification)?.keep_processes) await sandbox.killAgent();
}
