// For loading on demand. A bundled CommonJS library that is imported dynamically has no named exports.
export { Connection } from '@temporalio/client';
