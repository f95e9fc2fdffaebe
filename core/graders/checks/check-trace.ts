export { rubricsOf } from './rubrics.ts';
