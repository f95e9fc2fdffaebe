import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { packagePath } from '../../core/package-path.ts';

const pagesIn = (folder, recursive) =>
  readdirSync(packagePath(folder), { recursive, encoding: 'utf8' })
    .filter((path) => path.endsWith('.md') && !path.includes('node_modules'))
    .map((path) => join(folder, path));

/** GitHub's anchor for a heading. */
const anchorOf = (heading) =>
  heading.children
    .map(({ content }) => content)
    .join('')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}_ -]/gu, '')
    .replaceAll(' ', '-');

function readPage(path) {
  const tokens = new MarkdownIt().parse(readFileSync(packagePath(path), 'utf8'), {});
  const anchors = tokens.filter((_, index) => tokens[index - 1]?.type === 'heading_open').map(anchorOf);
  const links = tokens
    .flatMap(({ children }) => children ?? [])
    .flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? [])
    .filter((link) => !URL.canParse(link));
  return { anchors, links };
}

const manual = pagesIn('docs', true);
const pages = new Map(
  [...pagesIn('.', false), ...manual, ...pagesIn('examples', true)].map((path) => [path, readPage(path)]),
);

function resolves(from, link) {
  const [file, anchor] = decodeURI(link).split('#');
  const target = file ? join(dirname(from), file) : from;
  return anchor ? pages.get(target)?.anchors.includes(anchor) : existsSync(packagePath(target));
}

test('every relative link and anchor in the Markdown files resolves', () => {
  const broken = [...pages].flatMap(([path, { links }]) =>
    links.filter((link) => !resolves(path, link)).map((link) => `${path}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test('the README links to every page of the manual', () => {
  expect(manual.filter((path) => !pages.get('README.md').links.includes(path))).toEqual([]);
});
