import { type ReactNode, useMemo, useState } from 'react';
import { decimal } from '../../../core/util/format.ts';
import { count } from '../../../core/util/text.ts';
import type { FileChange } from '../../api.ts';
import { DiffLines, diffLines } from '../text/diff.tsx';
import { Badge } from '../ui/badges.tsx';
import { WithCommands } from '../ui/notice.tsx';
import { Card } from '../ui/page.tsx';
import { type Folder, isGenerated, treeOf } from './file-tree.ts';

const FILES_OPEN_AT_FIRST = 3;
const LARGE_FOLDER = 50;
const CHANGE_TONES = { added: 'green', modified: 'blue', deleted: 'red' } as const;

export function ChangedFiles({ files, title = 'Changed files' }: { files: FileChange[]; title?: string }): ReactNode {
  const tree = useMemo(() => treeOf(files), [files]);
  const own = useMemo(() => files.filter((file) => !isGenerated(file)), [files]);
  if (files.length === 0) return null;
  const generated =
    files.length > own.length ? `, ${decimal(files.length - own.length, 0)} of them in dependency folders` : '';
  return (
    <Card title={title} hint={`${count(files.length, 'file')}${generated}`}>
      <Contents folder={tree} opened={own.length <= FILES_OPEN_AT_FIRST ? own : []} />
    </Card>
  );
}

interface Props {
  folder: Folder;
  /** The files whose diffs show at first. */
  opened: FileChange[];
}

function Contents({ folder: { files, folders }, opened }: Props): ReactNode {
  return (
    <>
      {files.map((file) => (
        <Fold key={file.path} className="file" openAtFirst={opened.includes(file)} summary={<FileName file={file} />}>
          <FileBody file={file} />
        </Fold>
      ))}
      {folders.map((folder) => (
        <Fold
          key={folder.name}
          className="folder"
          openAtFirst={!folder.generated && folder.files.length <= LARGE_FOLDER}
          summary={
            <>
              <span className="mono">{folder.name}/</span>
              <span className="muted">{count(folder.size, 'file')}</span>
            </>
          }
        >
          <Contents folder={folder} opened={opened} />
        </Fold>
      ))}
    </>
  );
}

/** What is inside is drawn only while it is open. */
function Fold(props: { className: string; openAtFirst: boolean; summary: ReactNode; children: ReactNode }): ReactNode {
  const [open, setOpen] = useState(props.openAtFirst);
  return (
    <details className={props.className} open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{props.summary}</summary>
      {open && <div>{props.children}</div>}
    </details>
  );
}

function FileName({ file: { path, change, bytes } }: { file: FileChange }): ReactNode {
  return (
    <>
      <span className="mono" title={path}>
        {path.slice(path.lastIndexOf('/') + 1)}
      </span>
      <Badge tone={CHANGE_TONES[change]}>{change}</Badge>
      <span className="muted">{change !== 'deleted' && count(bytes, 'byte')}</span>
    </>
  );
}

function FileBody({ file: { path, before, after, image, remarks } }: { file: FileChange }): ReactNode {
  const lines = useMemo(
    () => (after === null || (before === null && after === '') ? [] : diffLines(before, after)),
    [before, after],
  );
  return (
    <>
      {remarks.length > 0 && (
        <p className="remarks muted">
          <WithCommands text={remarks.join(' ')} />
        </p>
      )}
      {image && <img className="picture" src={image} alt={path} />}
      <DiffLines lines={lines} />
    </>
  );
}
