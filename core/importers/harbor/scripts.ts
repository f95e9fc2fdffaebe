import type { HarborTask } from './harbor-task.ts';

// What can be told from the text of a task's scripts, without running them.

export const DOWNLOAD = new RegExp(
  [
    /\b(apt(-get)?|apk|yum|dnf|conda|mamba|micromamba)\s+(-\S+\s+)*(update|install|add)\b/,
    /\b(pip[\d.]*|pipx|gem|cargo|poetry|bundle|playwright)["',\s]+(-\S+\s+)*install\b(?!.*--no-index)/,
    /\b(npm|pnpm|yarn|bun)\s+(install|ci|add|i|dlx)\b|\bnpx\s+(-y|--yes)\b/,
    /\buvx\s|\buv\s+(add|sync|tool|python install|run\b.*--with)/,
    /\bgo\s+(get|install|mod download)\b/,
    /\b(curl|wget|git clone|urlopen|urlretrieve|requests\.get)\b.*\bhttps?:\/\/(?![\w-]+(?![\w.-])|127\.|0\.0\.0\.0|\[::1|[${])/,
  ]
    .map((pattern) => pattern.source)
    .join('|'),
);

export function downloadsIn(task: HarborTask, folder: string): string[] {
  // In Python, such words are more often a test's data than a command.
  const runsCommands = ({ place, text }: ScriptLine): boolean =>
    !/\.py:\d+$/.test(place) || /subprocess|os\.system|check_call|\brun\(|urllib|urlopen|requests\./.test(text);
  return scriptLines(task, folder)
    .filter((line) => DOWNLOAD.test(line.text) && !line.text.includes('--offline') && runsCommands(line))
    .map(({ place, text }) => `  ${place}: ${text}`);
}

interface ScriptLine {
  place: string;
  text: string;
}

/** The lines of a folder's scripts, without comments, and with continued lines joined. */
export function scriptLines(task: HarborTask, folder: string): ScriptLine[] {
  const lines: ScriptLine[] = [];
  for (const entry of task.filesIn(folder)) {
    if (entry.type !== 'file' || !/\.(sh|bash|py)$/.test(entry.path)) continue;
    let number = 1;
    for (const line of entry.data.toString().split(/(?<!\\)\n/)) {
      const text = line.replace(/\s*\\\n\s*/g, ' ').replace(/(^|\s)#.*/s, '');
      lines.push({ place: `${folder}/${entry.path}:${number}`, text: text.trim().slice(0, 500) });
      number += line.split('\n').length;
    }
  }
  return lines;
}
