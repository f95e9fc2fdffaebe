import { withholdFromTask } from '../../local/credentials.ts';
import { situationOf } from '../../schemas/fingerprint.ts';
import { canonicalJson, type JsonObject } from '../../schemas/json.ts';
import { commandVerificationOf, runsCommand, type Task } from '../../schemas/task.ts';

export function sandboxVerifierOf({ verification }: Task): Task['verification'] {
  return verification?.type === 'rubric' ? undefined : verification;
}

export function needsVerifying(before: Task, today: Task): boolean {
  const verifier = sandboxVerifierOf(today);
  return verifier !== undefined && canonicalJson(verifier) !== canonicalJson(sandboxVerifierOf(before));
}

/** An image can hold the task's files, and the verifier's script too. */
function groundOf({ sandbox: { image, dockerfile, workdir, user } }: Task): string {
  return canonicalJson({ image, dockerfile, workdir, user });
}

function stateCommandsOf({ services = [] }: Task): string {
  return canonicalJson(services.flatMap(({ name, state }) => (state ? [[name, state]] : [])));
}

/** Why trials of a task as it was say nothing about the task as it is, if that is so. */
export function whyNotRegradable(before: Task, today: Task | undefined): string | undefined {
  if (!today) return 'it is no longer in the suite';
  // An earlier release froze `setup` with its credentials.
  const [was, is] = [situationOf(withholdFromTask(before)), situationOf(today)] as [JsonObject, JsonObject];
  const changed = Object.keys(is).filter((part) => canonicalJson(was[part]) !== canonicalJson(is[part]));
  if (changed.length > 0)
    return `its ${changed.map((part) => (part === 'input' ? 'prompt' : part)).join(' and ')} changed`;
  if (sandboxVerifierOf(today) && groundOf(before) !== groundOf(today)) {
    return 'the sandbox in which its verifier runs changed';
  }
  if (stateCommandsOf(before) !== stateCommandsOf(today)) return "its services' state commands changed";
  if (before.services && needsVerifying(before, today)) return 'its verifier changed, and may need its services';
  if (runsCommand(today.verification) && today.verification.keep_processes && needsVerifying(before, today)) {
    return "its verifier changed, and needs the agent's processes";
  }
  const verifiers = [before, today].map(({ verification }) => commandVerificationOf(verification));
  if (verifiers.some((each) => each?.downloads || each?.sandbox) && needsVerifying(before, today)) {
    return 'its verifier changed, and needs a recording or a sandbox of its own';
  }
  return undefined;
}
