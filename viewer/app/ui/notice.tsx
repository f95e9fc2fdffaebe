import type { ReactNode } from 'react';
import type { Loading } from '../data.ts';
import { numbered } from './page.tsx';

/** passk's own messages put commands between backticks. */
export function WithCommands({ text }: { text: string }): ReactNode {
  return numbered(text.split('`')).map(([place, part]) => (place % 2 === 1 ? <code key={place}>{part}</code> : part));
}

export function Notice(props: { title: string; text: string; waiting?: boolean; children?: ReactNode }): ReactNode {
  return (
    <div className={props.waiting ? 'notice waiting' : 'notice'} role="status">
      <h2>{props.title}</h2>
      <p>
        <WithCommands text={props.text} />
      </p>
      {props.children}
    </div>
  );
}

export function Warning({ text }: { text: string }): ReactNode {
  return (
    <p className="callout yellow" role="alert">
      <span>
        <WithCommands text={text} />
      </span>
    </p>
  );
}

/** Shows what has loaded, and keeps showing it if a later refresh fails. */
export function Loaded<T>(props: { what: string; from: Loading<T>; children(data: T): ReactNode }): ReactNode {
  const { data, error } = props.from;
  if (data === undefined && error) return <Notice title={`Cannot show ${props.what}`} text={error.message} />;
  if (data === undefined) {
    return <Notice waiting title={`Reading ${props.what}…`} text="If this goes on, `passk doctor` checks the store." />;
  }
  return (
    <>
      {error && <Warning text={`No longer up to date. ${error.message}`} />}
      {props.children(data)}
    </>
  );
}
