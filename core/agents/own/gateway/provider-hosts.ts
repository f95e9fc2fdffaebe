import { DEFAULT_ADDRESSES } from '../../../models/providers.ts';

const PROVIDERS = new Map(
  Object.entries(DEFAULT_ADDRESSES).map(([name, address]) => {
    const { origin, pathname } = new URL(address);
    return [origin, { name, base: pathname.replace(/\/?$/, '/') }];
  }),
);

/** The providers' own addresses, which lead to the gateway in a sandbox. */
export const PROVIDER_ORIGINS = [...PROVIDERS.keys()];

export function isProviderOrigin(origin: string): boolean {
  return PROVIDERS.has(origin);
}

/** The provider that an agent addressed, and the gateway's own path for what it asked. */
export function atGateway({ origin, pathname, search }: URL): { provider: string | undefined; target: string } {
  const { name, base = '/' } = PROVIDERS.get(origin) ?? {};
  const path = base !== '/' && pathname.startsWith(base) ? `/v1/${pathname.slice(base.length)}` : pathname;
  return { provider: name, target: path + search };
}
