import './prefetch.ts';
import { createRoot } from 'react-dom/client';
import { App } from './app.tsx';
import './styles/base.css';
import './styles/parts.css';
import './styles/run.css';
import './styles/matrix.css';
import './styles/trial.css';
import './styles/text.css';
import './styles/narrow.css';

const root = document.getElementById('root');
if (root) createRoot(root).render(<App />);
