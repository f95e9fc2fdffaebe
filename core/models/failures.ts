export { errorIn } from './apis/wire.ts';
