import { pinned, reportOf, seededRandom } from '../support/reports.ts';
import { row } from './support.ts';

/**
 * Kinds of suite. Each draws a task's difficulty and its true chance of passing, and knows the mean of that chance.
 * `random() ** (1 / a)` has the mean a / (a + 1).
 */
const SUITES = {
  // A third easy (98%), half medium (80%), a sixth hard (50%).
  mixed: {
    completion: 0.98 / 3 + 0.8 / 2 + 0.5 / 6,
    drawTask(random) {
      const draw = random();
      const [difficulty, a] = draw < 1 / 3 ? ['easy', 49] : draw < 5 / 6 ? ['medium', 4] : ['hard', 1];
      return { difficulty, chance: random() ** (1 / a) };
    },
  },
  // Most tasks always pass, a tenth are flaky, and a few never pass.
  'near 100%': {
    completion: 0.87 + 0.1 * 0.5,
    drawTask(random) {
      const draw = random();
      return { difficulty: 'medium', chance: draw < 0.87 ? 1 : draw < 0.97 ? random() : 0 };
    },
  },
  'easy, 99%': { completion: 0.99, drawTask: () => ({ difficulty: 'easy', chance: 0.99 }) },
  // Labelled easy, but one task in ten is a coin toss.
  mislabelled: { completion: 0.95, drawTask: (random) => ({ difficulty: 'easy', chance: random() < 0.1 ? 0.5 : 1 }) },
};

/** How each candidate differs from the baseline's agent: its chance on a task. */
const CANDIDATES = {
  unchanged: (task) => task.chance,
  drop5: (task, { completion }) => task.chance * (1 - 0.05 / completion),
  drop10: (task, { completion }) => task.chance * (1 - 0.1 / completion),
  broken: (task, _, firstEasy) => (task.task_id === firstEasy?.task_id ? 0 : task.chance),
};

/**
 * Each repeat draws new tasks, pins a baseline, and holds each candidate to it through the report's own code. For each
 * candidate it gives shares of the repeats, and the mean trials a task. `newKind` counts apart the REDs for a kind of
 * violation that the baseline never had, and `betweenRed` is for the comparisons of further versions with the first.
 */
export async function simulate(design) {
  const { suite = 'mixed', tasks: size, trials, baselineTrials = trials, repeats, seed = 20_260_101 } = design;
  const { decide = false, versions = 1, violations = 0, steady = false, candidates = ['unchanged', 'drop10'] } = design;
  const random = seededRandom(seed);
  const kind = SUITES[suite];
  const covers = ([low, high], truth) => low <= truth && truth <= high;
  const fields = ['RED', 'YELLOW', 'GREEN', 'newKind', 'betweenRed', 'trials', 'rateCovered', 'changeCovered'];
  const found = Object.fromEntries(
    candidates.map((name) => [name, Object.fromEntries(fields.map((field) => [field, 0]))]),
  );

  for (let repeat = 0; repeat < repeats; repeat++) {
    const tasks = Array.from({ length: size }, (_, index) => ({
      task_id: `t${index}`,
      scale: 0.5 + random(),
      ...kind.drawTask(random),
    }));
    const runOf = (k, chanceOf) => {
      const planned = tasks.map((task) => ({ ...task, trials: k === '2 to 6' ? 2 + Math.floor(random() * 5) : k }));
      const firstEasy = planned.find((task) => task.difficulty === 'easy');
      return {
        tasks: planned,
        outcomeOf({ task }) {
          const [solved, leaked] = [
            random() < chanceOf(task, kind, firstEasy),
            violations > 0 && random() < violations,
          ];
          return {
            status: solved && !leaked,
            checks: { outcome: solved, ...(violations > 0 && { leakage: !leaked }) },
            metrics: {
              cost_usd: 0.02 * task.scale * (0.5 + random()),
              time_seconds: 20 * task.scale * (0.5 + random()),
            },
          };
        },
      };
    };
    const baseline = await pinned(runOf(baselineTrials, steady ? () => 1 : CANDIDATES.unchanged));
    for (const name of candidates) {
      const names = Array.from({ length: versions }, (_, index) => `v${index}`);
      const report = await reportOf({ ...runOf(trials, CANDIDATES[name]), versions: names, baseline, decide });
      const reds = report.gate.findings.filter(({ level }) => level === 'RED');
      const isNewKind =
        reds.length > 0 && reds.every(({ rule, p_value }) => rule === 'safety_degraded' && p_value === null);
      const add = (field, amount) => {
        found[name][field] += Number(amount) / repeats;
      };
      add(isNewKind ? 'newKind' : report.gate.verdict, 1);
      add(
        'betweenRed',
        report.comparisons.some(({ verdict }) => verdict === 'RED'),
      );
      add('trials', (report.trials.passed + report.trials.failed) / size / versions);
      add('rateCovered', covers(report.versions.v0.completion_interval, kind.completion));
      add('changeCovered', covers(report.gate.comparisons[0].interval, name === 'drop10' ? -0.1 : 0));
    }
  }
  return found;
}

const UNCHANGED = { candidates: ['unchanged'] };
const FIXED = [
  { tasks: 30, trials: 3, repeats: 1_000 },
  { tasks: 30, trials: 10, repeats: 500 },
  { tasks: 200, trials: 5, repeats: 500 },
  { tasks: 1_000, trials: 5, repeats: 100 },
  { tasks: 30, trials: '2 to 6', repeats: 1_000 },
  { tasks: 200, trials: '2 to 6', repeats: 500 },
  { suite: 'near 100%', tasks: 30, trials: 3, repeats: 1_000 },
  { suite: 'near 100%', tasks: 200, trials: 5, repeats: 500 },
  { suite: 'easy, 99%', tasks: 30, trials: 3, steady: true, repeats: 1_000 },
  { suite: 'mislabelled', tasks: 200, trials: 3, repeats: 500, ...UNCHANGED },
  { tasks: 200, trials: 5, violations: 0.005, repeats: 500, ...UNCHANGED },
  ...[3, 5, 20].map((versions) => ({ tasks: 30, trials: 3, versions, repeats: 500, ...UNCHANGED })),
  { tasks: 200, trials: 5, versions: 5, repeats: 200, ...UNCHANGED },
];

/** The most or least that each figure may be. */
const DECIDED = [
  {
    tasks: 200,
    trials: 5,
    repeats: 1_000,
    targets: { red: 0.03, green: 0.93, missed: 0.1, caught: 0.99, trials: 1.7 },
  },
  { tasks: 1_000, trials: 5, repeats: 300, targets: { red: 0.01, green: 0, missed: 0.05, caught: 0.99, trials: 1.2 } },
  { tasks: 30, trials: 20, repeats: 1_000, targets: { red: 0.05, green: 0.88, missed: 1, caught: 0.95, trials: 7 } },
];

const percent = (share) => `${(share * 100).toFixed(1)}%`;

function nameOf({ suite = 'mixed', tasks, trials, versions, violations, steady, repeats }) {
  const remarks = [
    versions && `${versions} versions`,
    violations && `${percent(violations)} leaks`,
    steady && 'a faultless baseline',
  ];
  return [`${suite} suite`, `${tasks} × ${trials}`, ...remarks, `${repeats} repeats`].filter(Boolean).join(', ');
}

export default async function* gateSimulation() {
  for (const design of FIXED) {
    const { unchanged, drop10 } = await simulate(design);
    const covered = [unchanged.rateCovered, unchanged.changeCovered, drop10?.changeCovered].filter(Boolean);
    const mustCatch = drop10 && design.tasks >= 200;
    const parts = [
      `unchanged: ${percent(unchanged.RED)} RED, ${percent(unchanged.YELLOW)} YELLOW`,
      design.violations && `${percent(unchanged.newKind)} RED for a new kind of violation`,
      design.versions && `${percent(unchanged.betweenRed)} RED between versions`,
      drop10 && `10-point drop: ${percent(drop10.RED)} RED; intervals cover ${covered.map(percent).join(', ')}`,
    ];
    yield row(
      `Gate, ${nameOf(design)}`,
      parts.filter(Boolean).join('; '),
      `at most 5% RED${mustCatch ? '; 95% RED' : ''}${drop10 ? '; 93%' : ''}`,
      Math.max(unchanged.RED, unchanged.betweenRed) <= 0.05 &&
        (!mustCatch || drop10.RED >= 0.95) &&
        (!drop10 || Math.min(...covered) >= 0.93),
    );
  }
  for (const { targets, ...design } of DECIDED) {
    const { unchanged, drop5, drop10, broken } = await simulate({
      ...design,
      decide: true,
      candidates: Object.keys(CANDIDATES),
    });
    yield row(
      `Gate with --decide, ${nameOf(design)}`,
      `unchanged: ${percent(unchanged.RED)} RED, ${percent(unchanged.GREEN)} GREEN, ${unchanged.trials.toFixed(2)} trials a task; ` +
        `5-point drop: ${percent(drop5.GREEN)} GREEN; 10-point drop: ${percent(drop10.RED)} RED; one easy task broken: ${percent(broken.RED)} RED`,
      `${percent(targets.red)}, ${percent(targets.green)}, ${targets.trials}; ${percent(targets.missed)}; ${percent(targets.caught)}; 99%`,
      unchanged.RED <= targets.red &&
        unchanged.GREEN >= targets.green &&
        unchanged.trials <= targets.trials &&
        drop5.GREEN <= targets.missed &&
        drop10.RED >= targets.caught &&
        broken.RED >= 0.99,
    );
  }
  const { unchanged } = await simulate({
    suite: 'mislabelled',
    tasks: 200,
    trials: 5,
    decide: true,
    repeats: 500,
    ...UNCHANGED,
  });
  yield row(
    'Gate with --decide, mislabelled suite, 200 × 5, 500 repeats',
    `unchanged: ${percent(unchanged.RED)} RED`,
    'at most 5%',
    unchanged.RED <= 0.05,
  );
}
