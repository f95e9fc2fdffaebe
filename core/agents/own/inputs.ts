import type { HistoryMessage } from '../../schemas/conversation.ts';
import type { FileEntry } from '../../schemas/files.ts';
import type { AgentContext } from '../types.ts';

const ATTACHMENTS_FOLDER = '.passk-attachments';

/** Puts the task's attachments among the agent's files, and gives each one's path and media type. */
export async function putAttachments({
  sandbox,
  task: { attachments = [] },
  readBlob,
}: AgentContext): Promise<{ path: string; media_type: string }[]> {
  // Two attachments may share a name, so each has a folder.
  const files = attachments.map((file, index) => ({
    ...file,
    path: `${ATTACHMENTS_FOLDER}/${index + 1}/${file.name}`,
  }));
  const entries = files.map(
    async ({ path, blob }): Promise<FileEntry> => ({
      type: 'file',
      path,
      data: await readBlob(blob),
      executable: false,
    }),
  );
  if (files.length > 0) await sandbox.putFiles('agent', await Promise.all(entries));
  return files.map(({ path, media_type }) => ({ path: `${sandbox.paths.agent}/${path}`, media_type }));
}

/** Claude Code and Codex take one text, so their first turn quotes the history and names the attachments. */
export function openingForPreset(text: string, history: HistoryMessage[], attachments: { path: string }[]): string {
  const said = history.map((message) => JSON.stringify(message));
  const paths = attachments.map(({ path }) => path);
  return [
    ...(said.length > 0 ? ['The conversation so far:', ...said, '', "The user's next message:"] : []),
    text,
    ...(paths.length > 0 ? ['', 'Attached files:', ...paths] : []),
  ].join('\n');
}
