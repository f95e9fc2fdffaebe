import { type Calibration, calibrationSchema } from '../schemas/calibration.ts';
import { keys } from './keys.ts';
import type { Store } from './store.ts';

/** The latest calibration of a judge with its rubrics, from whichever run. */
export function findCalibration(store: Store, fingerprint: string): Promise<Calibration | undefined> {
  return store.documents.get(keys.calibration(fingerprint), calibrationSchema);
}

export function putCalibration(store: Store, calibration: Calibration): Promise<void> {
  return store.documents.put(keys.calibration(calibration.fingerprint), calibration);
}
