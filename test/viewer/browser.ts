import { existsSync } from 'node:fs';
import { request } from 'node:http';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

export function launchBrowser() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));
  const executablePath = process.env.PASSK_CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error('Install chromium, or set PASSK_CHROMIUM to the path of a Chrome or Chromium.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/** A page that keeps what no view may cause: errors, breaches of its policy, dialogs and requests to elsewhere. */
export async function openPage(browser, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 860 }, ...options });
  page.setDefaultTimeout(45_000);
  const trouble = [];
  const home = url.split('#')[0];
  page.on('pageerror', (error) => trouble.push(error.message));
  page.on('console', (message) => message.type() === 'error' && trouble.push(message.text()));
  page.on('dialog', (dialog) => trouble.push(`A dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on('request', (request) => request.url().startsWith(home) || trouble.push(`A request to ${request.url()}`));
  await page.goto(url);
  return { page, trouble };
}

export function closePages(browser) {
  return Promise.all(browser.contexts().map((context) => context.close()));
}

/** Starts `passk view` on a free port. */
export async function startViewer(cli, ...args) {
  const { child, output, ended } = cli.start(['view', ...args, '--port', 0]);
  const url = await new Promise((resolve, reject) => {
    child.stdout.on('data', () => output.stdout.endsWith('\n') && resolve(output.stdout.trim()));
    ended.then(({ stderr }) => reject(new Error(`passk view ended\n${stderr}`)));
  });
  return { url, home: url.split('#')[0], stop: () => child.kill() && ended };
}

/** Waits until one of the locator's elements holds the text. If none ever does, says what they held. */
export async function shown(locator, text) {
  try {
    await locator.filter({ hasText: text }).first().waitFor();
  } catch (cause) {
    throw new Error(`Expected ${text} in ${JSON.stringify(await locator.allTextContents())}`, { cause });
  }
}

/** One request to a viewer, with whatever headers the test chooses. */
export function askViewer({ home }, path, { body, ...options } = {}) {
  return new Promise((resolve, reject) => {
    const read = async (reply) => resolve({ status: reply.statusCode, body: (await reply.toArray()).join('') });
    // A connection of its own, since the server may be closing a kept one just as it is used.
    request(new URL(path, home), { agent: false, ...options }, read)
      .on('error', reject)
      .end(body);
  });
}
