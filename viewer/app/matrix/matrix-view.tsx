import { type ReactNode, useEffect } from 'react';
import { useMatrix } from '../data.ts';
import { rememberMatrix } from '../route.ts';
import { RunPage } from '../run/run-page.tsx';
import { findingsOf } from '../run/verdicts.tsx';
import { Loaded } from '../ui/notice.tsx';
import { FilteredMatrix } from './filtered-matrix.tsx';

export function MatrixView({ run, params }: { run: string; params: URLSearchParams }): ReactNode {
  const matrix = useMatrix(run);
  const runId = matrix.data?.columns[0]?.run ?? run;
  useEffect(() => rememberMatrix(runId, params), [runId, params]);
  return (
    <RunPage run={run} tab="matrix">
      {({ report }) => (
        <Loaded what="the trials" from={matrix}>
          {(loaded) => <FilteredMatrix params={params} matrix={loaded} findings={findingsOf(report)} />}
        </Loaded>
      )}
    </RunPage>
  );
}
