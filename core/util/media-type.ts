/** The formats that every provider's API takes, by the bytes that such a file starts with. */
const SIGNATURES: [string, RegExp][] = [
  ['image/png', /^89504e470d0a1a0a/],
  ['image/jpeg', /^ffd8ff/],
  ['image/gif', /^474946383[79]61/],
  ['image/webp', /^52494646.{8}57454250/],
  ['application/pdf', /^255044462d/],
];

export const PDF = 'application/pdf';
/** In base64 this is 5 MB, the most that Anthropic's API takes for one image. */
export const MAX_IMAGE_MB = 3.75;

export function mediaTypeOf(data: Buffer): string | undefined {
  const start = data.toString('hex', 0, 12);
  return SIGNATURES.find(([, signature]) => signature.test(start))?.[0];
}
