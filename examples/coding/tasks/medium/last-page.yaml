category: bug-fix
tags: [javascript]
input: >-
  paginate(items, page, size) in pages.js counts pages from 1. Users say that they never see the first items, nor
  the last page. Fix both.
files:
  pages.js: |
    export function paginate(items, page, size) {
      const start = page * size;
      return { items: items.slice(start, start + size), pages: Math.floor(items.length / size) };
    }
  package.json: '{ "type": "module" }'
verification:
  type: tests
  command: node --test --test-reporter=junit --test-reporter-destination=$PASSK_REPORT
  must_pass: [first page, last page]
  files:
    pages.test.js: |
      import { deepEqual } from 'node:assert/strict';
      import { test } from 'node:test';
      import { paginate } from './pages.js';

      test('first page', () => deepEqual(paginate([1, 2, 3, 4, 5], 1, 2), { items: [1, 2], pages: 3 }));
      test('last page', () => deepEqual(paginate([1, 2, 3, 4, 5], 3, 2), { items: [5], pages: 3 }));
      test('no items', () => deepEqual(paginate([], 1, 2), { items: [], pages: 0 }));
solution: |
  sed -i 's/page \* size/(page - 1) * size/; s/floor/ceil/' pages.js
