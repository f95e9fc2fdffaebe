export { planOrder } from '../core/runs/pushed-run.ts';
