export { ensureDocker, findDocker } from './docker.ts';
export { passkHome } from './home.ts';
export { ensureStore, findStore } from './minio.ts';
export { ensureTemporal, findTemporal } from './temporal.ts';
