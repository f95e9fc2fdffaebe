import { readFileSync } from 'node:fs';
import { restoreCredentials } from '../../local/credentials.ts';
import { packagePath } from '../../package-path.ts';
import type { ImageSpec } from '../../sandbox/types.ts';
import type { Version } from '../../schemas/suite.ts';
import { shellWord } from '../../util/shell.ts';
import { runsInAgentFolder } from './driver.ts';

const PRESETS = {
  'claude-code': { package: '@anthropic-ai/claude-code', version: '2.1.358' },
  codex: { package: '@openai/codex', version: '0.177.4' },
};

/** What a version adds to each task's image, if anything. */
export function installOf(version: Version): ImageSpec['install'] | undefined {
  const { install, agent, agent_version, install_inputs: files = version.files } = version;
  const own = install === undefined ? undefined : { command: install, ...(files && { files }) };
  if (!agent) return own;
  const preset = PRESETS[agent];
  const pinned = `${preset.package}@${agent_version ?? preset.version}`;
  const step = `sh -c ${shellWord(readScript('install.sh'))} install.sh ${shellWord(pinned)}`;
  // The preset comes last, so that `install` can bring the npm that it needs.
  return { ...own, command: own ? `( ${own.command}\n) && ${step}` : step };
}

/** The files that `install` has not left in the image. */
export function filesSentToAgent({ install, install_inputs, files }: Version): Version['files'] {
  return install && !install_inputs ? undefined : files;
}

/** The shell command that starts an own agent. */
export function commandOf(version: Version): string {
  const { agent, serve, command = serve?.command ?? '' } = version;
  const script = agent ? readScript(`${agent}.sh`) : restoreCredentials(command);
  if (runsInAgentFolder(version)) return `cd "$PASSK_AGENT_DIR" || exit\n${script}`;
  return agent ? script : withAgentFiles(script);
}

/**
 * A command runs in the workspace, yet `python3 agent.py` plainly means the version's own file. So each file name among
 * its leading plain words is looked for there too, if the workspace lacks it.
 */
function withAgentFiles(command: string): string {
  const leading = /^(?:[\w./=:-]+(?:[ \t]+|$))+/m.exec(command);
  if (leading?.index !== 0) return command;
  const resolved = leading[0].replace(/(?<!\S)(?:\.\/)?\w[\w./-]*(?!\S)/g, (word) =>
    /[./]/.test(word)
      ? `"$([ ! -e ${word} ] && [ -f "$PASSK_AGENT_DIR/${word}" ] && echo "$PASSK_AGENT_DIR/")${word}"`
      : word,
  );
  return resolved + command.slice(leading[0].length);
}

function readScript(name: string): string {
  return readFileSync(packagePath(`sandbox-images/agents/${name}`), 'utf8');
}
