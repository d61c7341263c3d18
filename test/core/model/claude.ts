import { createHash } from "node:crypto";

const hash = (value) => createHash("sha1").update(JSON.stringify(value)).digest("hex");

/** A Messages request as Anthropic caches it: tools, then system, then messages, block by block. */
function blocksOf({ tools = [], system = [], messages, tool_choice }) {
  const parts = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content);
  const turns = messages.flatMap(({ role, content }) =>
    parts(content).map((block) => ({ role, tool_choice, ...block })),
  );
  return [...tools, ...parts(system), ...turns];
}

const unmarked = ({ cache_control: _, ...block }) => block;

/**
 * Anthropic's documented rules, for a stand-in: at most four marks, each looking back 20 blocks for a prefix that an
 * earlier request marked, and thinking that is signed over all that came before it.
 */
export function claudeRules() {
  const cached = new Set();
  const totals = { prompt: 0, read: 0 };
  const signatureAfter = (blocks) =>
    hash(blocks.filter(({ type }) => type !== "thinking").map((block) => ({ ...unmarked(block), tool_choice: 0 })));
  return {
    totals,
    sign: (body) => signatureAfter(blocksOf(body)),
    problem(body) {
      const blocks = blocksOf(body);
      if (blocks.filter((block) => block.cache_control).length > 4) return "A maximum of 4 blocks with cache_control";
      if (blocks.some(({ type, text }) => type === "text" && !text.trim()))
        return "text content blocks must be non-empty";
      const forged = blocks.some(
        (block, at) => block.type === "thinking" && block.signature !== signatureAfter(blocks.slice(0, at)),
      );
      return forged ? "Invalid `signature` in `thinking` block" : undefined;
    },
    usage(body) {
      const blocks = blocksOf(body);
      const upTo = (at) => blocks.slice(0, at + 1).map(unmarked);
      const tokens = (at) => (at < 0 ? 0 : Math.ceil(JSON.stringify(upTo(at)).length / 4));
      const marks = blocks.flatMap((block, at) =>
        block.cache_control || (body.cache_control && at === blocks.length - 1) ? at : [],
      );
      const hit = blocks.findLastIndex(
        (_, at) => marks.some((mark) => at <= mark && at > mark - 20) && cached.has(hash(upTo(at))),
      );
      for (const mark of marks) cached.add(hash(upTo(mark)));
      const [all, read, marked] = [tokens(blocks.length - 1), tokens(hit), tokens(marks.at(-1) ?? -1)];
      totals.prompt += all;
      totals.read += read;
      return {
        input_tokens: all - marked,
        cache_read_input_tokens: read,
        cache_creation_input_tokens: marked - read,
        output_tokens: 10,
      };
    },
  };
}

/**
 * A handler for `/v1/messages` under those rules. `next(body, count)` gives a reply's text, or its calls as
 * `[name, input]`. `refused` collects what it would not take.
 */
export function claudeStandIn(next) {
  const rules = claudeRules();
  const [bodies, refused] = [[], []];
  const handle = ({ json: body }, response) => {
    const message = rules.problem(body);
    if (message) {
      refused.push(message);
      response.writeHead(400, { "content-type": "application/json" });
      return response.end(JSON.stringify({ type: "error", error: { type: "invalid_request_error", message } }));
    }
    const count = bodies.push(body);
    const said = next(body, count);
    const isText = typeof said === "string";
    const blocks = isText
      ? [{ type: "text", text: said }]
      : said.map(([name, input], at) => ({ type: "tool_use", id: `toolu_${count}_${at}`, name, input }));
    const content = [{ type: "thinking", thinking: "Hm.", signature: rules.sign(body) }, ...blocks];
    const head = { id: `msg_${count}`, type: "message", role: "assistant", model: body.model };
    return { ...head, content, stop_reason: isText ? "end_turn" : "tool_use", usage: rules.usage(body) };
  };
  return { handle, bodies, refused, totals: rules.totals };
}
