import { z } from 'zod';
import { dockerfileSchema, memorySchema, platformSchema } from './container.ts';
import { filesSchema } from './files.ts';
import { effectSchema } from './tools.ts';

export const DEFAULT_SERVICE_MEMORY_MB = 1024;
export const DEFAULT_READY_SECONDS = 60;
export const MAX_SERVICES = 16;

/** It is a host name, the first part of its tools' names, and a key of the final state. */
export const serviceNameSchema = z
  .string()
  .regex(/^[a-z][a-z0-9_-]{0,62}$/i, "A service's name starts with a letter, and has only letters, digits, - and _")
  .refine((name) => !/^(localhost|sandbox)$/i.test(name), 'That name is taken by the sandbox itself');

const command = z.string().min(1);
/** Text is run by the image's shell. A list is a program and its arguments. */
const commandLineSchema = z.union([command, z.array(z.string())]);

/** A container that runs beside the agent for the length of one trial. */
export const serviceSchema = z.strictObject({
  name: serviceNameSchema,
  image: z.string().min(1).optional(),
  dockerfile: dockerfileSchema.optional(),
  platform: platformSchema.optional(),
  memory_mb: memorySchema.optional(),
  disk_mb: z.int().positive().optional(),
  env: z.record(z.string().regex(/^[^=\0]+$/, "A variable's name has no ="), z.string()).optional(),
  entrypoint: z.array(z.string()).optional(),
  command: commandLineSchema.optional(),
  files: filesSchema.optional(),
  install: command.optional(),
  ready: command.optional(),
  ready_seconds: z.number().positive().max(3600).optional(),
  state: command.optional(),
  /** A command that speaks MCP on its standard streams, or a loopback URL that `command` serves. */
  mcp: command.optional(),
  effects: z.record(z.string(), effectSchema).optional(),
});
export type Service = z.infer<typeof serviceSchema>;

/** In the order in which they start. */
export const servicesSchema = z.array(serviceSchema).max(MAX_SERVICES);

/** What a service wrote to its standard output and error. Of a long log, the start and the end are kept. */
export const serviceLogSchema = z.object({ log: z.string(), truncated: z.boolean() });
export type ServiceLog = z.infer<typeof serviceLogSchema>;

/** The port of a service's MCP server, where `mcp` is a URL. */
export function mcpPortOf({ mcp = '' }: Pick<Service, 'mcp'>): number | undefined {
  return /^http:\/\//i.test(mcp) ? Number(new URL(mcp).port || 80) : undefined;
}

/** The most memory that the services may take together. */
export function memoryOfServices(services: readonly Service[] = []): number {
  return services.reduce((sum, { memory_mb = DEFAULT_SERVICE_MEMORY_MB }) => sum + memory_mb, 0);
}
