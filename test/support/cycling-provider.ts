import { startProvider } from './provider.ts';

/** Gives the replies in turn to each model and prompt, so that a task with that many trials meets each reply once. */
export function startCyclingProvider(replies) {
  const asked = new Map();
  return startProvider(({ model, prompt }) => {
    const count = asked.get(`${model} ${prompt}`) ?? 0;
    asked.set(`${model} ${prompt}`, count + 1);
    return { text: replies[count % replies.length] };
  });
}
