import { expect, test } from 'vitest';
import { promoteTrace } from '../../../core/importers/promote/promote-trace.ts';

test('a promoted task keeps each check that its trace broke, beside the graders that it inherits', () => {
  const [tone, facts, style] = ['tone', 'facts', 'style'].map((name) => ({ name, file: 'g.ts', function: name }));
  const graded = {
    constraints: {},
    metadata: { facts: ['A-17'] },
    expect: { calls: ['lookup'], any_reply: { contains: ['fee'] }, rubrics: { polite: 'a', brief: 'b' } },
    graders: [{ ...facts, min: 1 }, style],
  };
  const trace = { origin: 'production', events: [{ type: 'message', role: 'user', text: 'Hi' }] };
  const defaults = { constraints: {}, graders: [tone] };
  expect(promoteTrace({ trace, graded, defaults, broken: ['calls', 'brief', 'facts'] }).task).toEqual({
    input: 'Hi',
    metadata: { facts: ['A-17'] },
    expect: { calls: ['lookup'], rubrics: { brief: 'b' } },
    graders: [
      { use: 'g.ts#tone', name: 'tone' },
      { use: 'g.ts#facts', name: 'facts', min: 1 },
    ],
  });
});
