import type { ReactNode } from 'react';
import type { TrialRef } from '../../api.ts';
import { href, matrixHref } from '../route.ts';
import { suiteCrumb, useRunKeys } from '../run/run-page.tsx';
import { Page } from '../ui/page.tsx';

/** The frame around one trial, or two. */
export function TrialPage(props: { trial: TrialRef; suite: string | undefined; children: ReactNode }): ReactNode {
  const { run, task } = props.trial;
  useRunKeys(run);
  const trail = [
    ...suiteCrumb(props.suite),
    { label: run, to: href('run', { run }) },
    { label: 'Matrix', to: matrixHref(run) },
    { label: task },
  ];
  return (
    <Page title={task} trail={trail}>
      {props.children}
    </Page>
  );
}
