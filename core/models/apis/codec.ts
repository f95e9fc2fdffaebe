export { API_SERVERS as CODECS } from './servers.ts';
