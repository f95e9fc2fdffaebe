import { MAX_IMAGE_MB, mediaTypeOf } from '../../core/util/media-type.ts';

/** A data URL, where the bytes are a raster image. SVG, which can hold scripts and links, stays text. */
export function imageUrlOf(data: Buffer | undefined): string | null {
  const type = data && data.length <= MAX_IMAGE_MB * 2 ** 20 ? mediaTypeOf(data) : undefined;
  return data && type?.startsWith('image/') ? `data:${type};base64,${data.toString('base64')}` : null;
}
