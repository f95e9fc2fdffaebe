import { addAbortListener } from 'node:events';
import type { Referee, ToolAnswer } from '../agents/types.ts';
import { asText } from '../models/apis/wire.ts';
import { type CallOptions, type ModelCall, type ModelResponse, type Models, RequestRefused } from '../models/types.ts';
import type { Sandbox } from '../sandbox/types.ts';
import { AgentStop } from '../schemas/errors.ts';
import type { Json } from '../schemas/json.ts';
import { chargeOf, type MeteredReply, toolCallsOf } from '../schemas/model.ts';
import type { NoteCode } from '../schemas/notes.ts';
import { DEFAULT_MAX_SECONDS } from '../schemas/task.ts';
import type { ToolCallEvent, Trace } from '../schemas/trace.ts';
import { type HttpReply, httpReplyOf } from '../tools/routes/reply.ts';
import type { RoutedCall } from '../tools/routes/router.ts';
import type { ListedTool } from '../tools/source.ts';
import type { CallEnding, Toolbox } from '../tools/toolbox.ts';
import { clip } from '../util/text.ts';
import { AgentTools } from './agent-tools.ts';
import { AgentClock } from './clock.ts';
import type { TrialContext } from './context.ts';
import { Limits } from './limits.ts';
import { markApproved } from './mark-approved.ts';
import { callOrRecall, callProvider } from './model-calls.ts';
import { ToolCalls } from './tool-calls.ts';
import { Transcript } from './transcript.ts';

const MAX_URL_LENGTH = 2_000;
const MAX_MODEL_NAME_LENGTH = 200;

/** Every call of a trial passes here, to be counted, traced, and stopped at a limit. Its clock starts at once. */
export class TrialReferee implements Referee {
  readonly tools: readonly ListedTool[];
  readonly clock: AgentClock;
  readonly transcript: Transcript;
  readonly calls: ToolCalls;
  readonly #agentTools = new AgentTools();
  readonly #context: TrialContext;
  readonly #toolbox: Toolbox;
  readonly #opening: Promise<Sandbox>;
  #sandbox: Sandbox | undefined;
  readonly #stopper = new AbortController();
  readonly #noted = new Set<string>();
  readonly #limits: Limits;

  constructor(context: TrialContext, toolbox: Toolbox, opening: Promise<Sandbox>) {
    this.#context = context;
    this.#opening = opening;
    this.#toolbox = toolbox;
    this.tools = toolbox.offered;
    const seconds = context.task.constraints.max_seconds ?? DEFAULT_MAX_SECONDS;
    this.clock = new AgentClock(seconds, () => this.stop(new AgentStop('max_seconds', `Ran for over ${seconds} s`)));
    this.transcript = new Transcript(this.clock);
    this.calls = new ToolCalls(this.transcript, this.clock, toolbox, context.task.constraints);
    this.#limits = new Limits(context.task.constraints, this.transcript);
    // A sandbox that fails to open leaves the first call to end, so that the next attempt can recall its reply.
    opening.then((sandbox) => this.#watch(sandbox)).catch(() => {});
  }

  get signal(): AbortSignal {
    return this.#stopper.signal;
  }

  stop(reason: unknown): void {
    this.#stopper.abort(reason);
  }

  get sawFreeze(): boolean {
    return this.clock.sawFreeze;
  }

  note(note: string | { code: NoteCode }): void {
    this.transcript.note(note);
  }

  noteOnce(note: string | { code: NoteCode }): void {
    const key = JSON.stringify(note);
    if (!this.#noted.has(key)) this.note(note);
    this.#noted.add(key);
  }

  /** Notes, once each, how passk changed a call's request and whether it had to estimate the usage. */
  noteCall({ adaptations = [], estimate }: Pick<MeteredReply, 'adaptations' | 'estimate'>): void {
    for (const note of [...adaptations, ...(estimate ? [{ code: 'usage_estimated' } as const] : [])]) {
      this.noteOnce(note);
    }
  }

  offClock<T>(work: () => Promise<T>): Promise<T> {
    const resume = this.clock.pause();
    return work().finally(resume);
  }

  /** Stops the clock and every call under way, and gives the agent's time. */
  finish(): number {
    this.clock.pause();
    this.stop(new Error('The agent has finished'));
    return this.clock.seconds;
  }

  /**
   * The events as the trace stores them. They are copies, since a call that ends later would otherwise change its event
   * between grading and storing.
   */
  traced(hadTool: (tool: string) => boolean): Pick<Trace, 'events' | 'agent_tools'> {
    const events = this.transcript.events.map((event) =>
      event.type === 'tool_call' ? this.calls.settled(event, hadTool) : { ...event },
    );
    markApproved(events, this.#toolbox, this.#context.task.constraints);
    return { events, ...this.#agentTools.traced };
  }

  callModel(call: ModelCall): Promise<ModelResponse> {
    return this.#refereed(async () => {
      const { transcript, clock } = this;
      transcript.system(call.request.system);
      this.#agentTools.read(call);
      this.calls.readResults(call);
      // Any reply is at least one step, so there is no point in paying for it.
      this.#limits.requireStepLeft();
      const at = clock.seconds;
      const { journalled, response } = await callOrRecall(this.#context, call, this);

      const toolCalls = toolCallsOf(response.reply);
      const step = toolCalls.length === 0 && this.#limits.hasStepLeft() ? transcript.nextStep() : null;
      const asked = call.native && { asked_model: clip(asText(call.native.body.model), MAX_MODEL_NAME_LENGTH) };
      this.noteCall(response);
      transcript.events.push({ type: 'model_call', step, model: call.model, ...asked, ...journalled, at });
      if (step === null && toolCalls.length === 0) this.#limits.requireStepLeft();
      this.calls.propose(toolCalls, call, () => this.#limits.requireStepLeft());
      this.#meter(response);
      // No second call is paid for until the sandbox is known to serve.
      this.#sandbox ??= await this.#awaitSandbox();
      await this.#sandbox.awaitCore(call.onDelay);
      return response;
    });
  }

  callTool(name: string, args: Json): Promise<ToolAnswer> {
    return this.#refereed(async () => {
      const proposed = this.calls.claim(name, args);
      if (!proposed) this.#limits.requireStepLeft();
      const event = proposed ?? this.calls.addUnproposed(name, args);
      const { result, image, outcome } = await this.#run(event, (sandbox) =>
        this.#toolbox.call(sandbox, event.tool, args),
      );
      return { text: result, image, isError: outcome !== 'ok' };
    });
  }

  callRoute(call: RoutedCall, { method, url }: { method: string; url: string }): Promise<HttpReply> {
    return this.#refereed(async () => {
      this.#limits.countRequest();
      const event = this.calls.addRequest(call, () => this.#limits.requireStepLeft());
      event.http = { method, url: clip(url, MAX_URL_LENGTH), status: null };
      const reply = httpReplyOf(call.name, await this.#run(event, (sandbox) => this.#toolbox.callRoute(sandbox, call)));
      this.#limits.hold(reply.body.length);
      event.http = { ...event.http, status: reply.status };
      return reply;
    });
  }

  async #run(event: ToolCallEvent, call: (sandbox: Sandbox) => Promise<CallEnding>): Promise<CallEnding> {
    this.#limits.hold(event.tool.length + JSON.stringify(event.arguments).length);
    this.#sandbox ??= await this.#awaitSandbox();
    const startedAt = this.clock.seconds;
    const ending = await call(this.#sandbox);
    const { image: _image, reply: _reply, ...traced } = ending;
    // An agent that was stopped meanwhile hears nothing, but the call has had its effect and its cost.
    // What a command had printed by then is kept, since it often shows why the time ran out.
    const unheard = this.signal.aborted && {
      outcome: 'unanswered',
      result: event.tool === 'Bash' ? traced.result : null,
    };
    Object.assign(event, traced, unheard, { seconds: this.clock.since(startedAt) });
    this.#context.memory.spend(event.cost_usd);
    this.#meter({ usage: null, cost_usd: event.cost_usd });
    return ending;
  }

  callAside<T extends Omit<MeteredReply, 'reply'>>(
    model: string,
    send: (models: Models, options: CallOptions) => Promise<T>,
  ): Promise<T> {
    return this.#refereed(async () => {
      const { clock } = this;
      const at = clock.seconds;
      const response = await callProvider(this.#context, { model }, this, (options) =>
        send(this.#context.models, options),
      );
      const { usage, raw_usage, cost_usd, estimate } = response;
      this.noteCall(response);
      this.transcript.events.push({
        type: 'side_call',
        at,
        seconds: clock.since(at),
        model,
        usage,
        raw_usage,
        cost_usd,
        estimate,
      });
      this.#context.memory.spend(chargeOf(response).usd);
      this.#meter(response);
      return response;
    });
  }

  /** Whatever goes wrong stops the trial, so that no agent can swallow it. A refused request is the agent's to handle. */
  async #refereed<T>(work: () => Promise<T>): Promise<T> {
    try {
      this.signal.throwIfAborted();
      return await work();
    } catch (error) {
      if (!(error instanceof RequestRefused)) this.stop(error);
      throw this.signal.reason ?? error;
    } finally {
      this.clock.check();
    }
  }

  #watch(sandbox: Sandbox): void {
    sandbox.whileQueued(() => this.clock.pause());
    // The sandbox answers a read at once, whatever its commands are doing.
    this.clock.watchForFreezes(() => sandbox.readFile('/dev/null', 0), this.signal);
    addAbortListener(sandbox.broken, () => this.stop(sandbox.broken.reason));
  }

  async #awaitSandbox(): Promise<Sandbox> {
    const sandbox = await this.offClock(() => this.#opening);
    this.signal.throwIfAborted();
    return sandbox;
  }

  #meter(call: Pick<MeteredReply, 'usage' | 'cost_usd' | 'estimate'>): void {
    this.#limits.charge(call);
    this.clock.check();
    this.signal.throwIfAborted();
  }
}
