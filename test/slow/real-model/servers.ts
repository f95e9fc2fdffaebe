import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { vi } from 'vitest';

const MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';
/** Keeps the programs and the model, about 3 GB, between runs. */
const folder = process.env.PASSK_TEST_MODEL_CACHE ?? join(homedir(), '.cache/passk-real-model');
const run = (program, args, env = process.env) => promisify(execFile)(program, args, { cwd: folder, env });

/** Needs `micromamba` and `python3` on PATH. */
async function install() {
  mkdirSync(folder, { recursive: true });
  for (const [prefix, name] of Object.entries({ llama: 'llama.cpp', ollama: 'ollama' })) {
    if (existsSync(join(folder, prefix, 'bin'))) continue;
    await run('micromamba', ['create', '-yq', '-p', join(folder, prefix), '-c', 'conda-forge', `${name}=*=cpu*`]);
  }
  if (existsSync(join(folder, 'smol/model.safetensors'))) return;
  await run('python3', ['-m', 'venv', 'venv']);
  await run('venv/bin/pip', ['-q', 'install', 'huggingface_hub']);
  const download = `snapshot_download('${MODEL}', allow_patterns=['*.json', '*.txt', 'model.safetensors'], local_dir='smol')`;
  await run('venv/bin/python', ['-c', `from huggingface_hub import snapshot_download; ${download}`]);
}

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

async function freePort() {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), 'close');
  return port;
}

/** A proxy that keeps every reply of a server, so that a test can add up the server's own token counts. */
async function record(port, cleanUps) {
  const replies = [];
  const proxy = createServer((incoming, outgoing) => {
    const { method, url: path, headers } = incoming;
    const forwarded = request({ host: '127.0.0.1', port, method, path, headers }, async (response) => {
      const body = await buffer(response);
      replies.push({ status: response.statusCode, text: body.toString() });
      outgoing.writeHead(response.statusCode, response.headers).end(body);
    });
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
  });
  cleanUps.push(() => proxy.close().closeAllConnections());
  return { url: `http://127.0.0.1:${await listen(proxy)}`, replies };
}

/** Starts Ollama and llama.cpp on loopback, on one thread each. Both serve the model under the name `smol`. */
export async function startServers(cleanUps) {
  await install();
  const [ollama, llama] = [await freePort(), await freePort()];
  const env = { PATH: process.env.PATH, HOME: folder, OLLAMA_HOST: `127.0.0.1:${ollama}`, OLLAMA_NO_CLOUD: '1' };

  async function serve(name, program, args, readyUrl) {
    const log = openSync(join(folder, `${name}.log`), 'w');
    const child = spawn(join(folder, program), args, { env, stdio: ['ignore', log, log] });
    cleanUps.push(() => child.kill());
    const answers = async () => (await fetch(readyUrl).catch(() => undefined))?.ok;
    await vi.waitUntil(answers, { timeout: 180_000, interval: 500 });
  }

  await serve('ollama', 'ollama/bin/ollama', ['serve'], `http://127.0.0.1:${ollama}`);
  // Ollama converts the weights to GGUF, and llama.cpp loads the same file.
  copyFileSync(new URL('Modelfile', import.meta.url), join(folder, 'Modelfile'));
  const show = () => run('ollama/bin/ollama', ['show', 'smol', '--modelfile'], env);
  await show().catch(() => run('ollama/bin/ollama', ['create', 'smol', '--quantize', 'q8_0'], env));
  const [, weights] = /^FROM (\/.+)$/m.exec((await show()).stdout);
  const template = new URL('template.jinja', import.meta.url).pathname;
  const flags = [
    '--threads',
    '1',
    '--parallel',
    '1',
    '--ctx-size',
    '4096',
    '--jinja',
    '--chat-template-file',
    template,
  ];
  const address = ['--host', '127.0.0.1', '--port', String(llama)];
  await serve(
    'llama',
    'llama/bin/llama-server',
    ['-m', weights, ...flags, ...address],
    `http://127.0.0.1:${llama}/health`,
  );

  return { ollama: await record(ollama, cleanUps), llama: await record(llama, cleanUps) };
}
