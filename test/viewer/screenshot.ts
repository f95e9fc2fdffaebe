import { cpSync } from 'node:fs';
import { packagePath } from '../../core/package-path.ts';
import { createCli, folderOf } from '../support/cli.ts';
import setUp from '../support/global-setup.ts';
import { launchBrowser, openPage, startViewer } from './browser.ts';

// Retakes docs/viewer.png from the demo's suite. It looks best where the Inter font is installed.

await setUp();
const cli = createCli();
const suite = folderOf();
cpSync(packagePath('examples/support'), suite, { recursive: true });
await cli.json(['run', suite]);

const [viewer, browser] = await Promise.all([startViewer(cli, 'latest'), launchBrowser()]);
try {
  const { page } = await openPage(browser, viewer.url, { viewport: { width: 1280, height: 1400 } });
  await page.locator('.point-label').first().waitFor();
  const { y, height } = await page.getByLabel('Passing in k tries').boundingBox();
  const clip = { x: 0, y: 0, width: 1280, height: y + height + 15 };
  await page.screenshot({ path: packagePath('docs/viewer.png'), clip, fullPage: true });
} finally {
  await Promise.all([browser.close(), viewer.stop()]);
}
