import { bundleCode } from './bundle.ts';
import type { SuiteFolder } from './suite-folder.ts';

interface ToolsBundle {
  /** The tools and their imports as one CommonJS file. */
  blob: string;
  /** The real paths of the files that went into it. */
  sources: Set<string>;
}

export async function bundleTools(folder: SuiteFolder, file: string): Promise<ToolsBundle | undefined> {
  // Unminified, a bundle names each module by its path.
  const bundle = await bundleCode(folder, file, { entryPoints: [file], minify: true, keepNames: true });
  return bundle && { blob: folder.addBlob(bundle.code), sources: bundle.sources };
}
