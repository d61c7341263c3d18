interface Token {
  kind: "number" | "name" | "text" | "symbol" | "end";
  text: string;
}

const token = new RegExp(
  [
    /(?<skip>[^\S\n]+|#.*|\\\r?\n|[$€£](?=\d)|(?:math|numpy|np|statistics)\.(?=[a-z]))/,
    /(?<number>0[xob][\da-f_]+|(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:e[+-]?\d+)?)/,
    /(?<name>[\p{L}_][\p{L}\d_]*)/u,
    /(?<text>"[^"\n]*"|'[^'\n]*')/,
    /(?<symbol>(?:\*\*|\/\/|<<|>>|[-+*/%<>=!])=?|[\s\S])/,
  ]
    .map((part) => part.source)
    .join("|"),
  "giu",
);

const spellings: Record<string, string> = { "^": "**", "×": "*", "·": "*", "÷": "/", "−": "-", "\n": ";" };

/** A line break becomes `;`, except inside brackets. Imports and a code fence are dropped. */
function tokenize(source: string): Token[] {
  const code = source
    .replace(/^\s*```(?:\w*\r?\n)?|```\s*$/g, "")
    .replace(/(?<=^|;)[ \t]*(?:import|from) +(?:math|numpy|statistics)\b[^;\n]*/gm, "");
  const tokens: Token[] = [];
  let depth = 0;
  for (const { 0: text, groups = {} } of code.matchAll(token)) {
    const kind = (["number", "name", "text", "symbol"] as const).find((name) => groups[name] !== undefined);
    if (text === "(" || text === "[") depth++;
    if (text === ")" || text === "]") depth--;
    if (kind === undefined || (text === "\n" && depth > 0)) continue;
    tokens.push({ kind, text: kind === "symbol" ? (spellings[text] ?? text) : text });
  }
  return tokens;
}

export class Cursor {
  readonly #tokens: Token[];
  #at = 0;

  constructor(source: string) {
    this.#tokens = tokenize(source);
  }

  peek(ahead = 0): Token {
    return this.#tokens[this.#at + ahead] ?? { kind: "end", text: "" };
  }

  next(): Token {
    const next = this.peek();
    this.#at++;
    return next;
  }

  take(...texts: string[]): string | undefined {
    return texts.includes(this.peek().text) ? this.next().text : undefined;
  }

  expect(text: string): void {
    if (!this.take(text)) throw this.unexpected(`"${text}"`);
  }

  unexpected(wanted: string): Error {
    const { kind, text } = this.peek();
    const found = kind === "end" || text === ";" ? "the end of the line" : `"${text.slice(0, 30)}"`;
    return new Error(`Expected ${wanted} but found ${found}. Write plain arithmetic, with the numbers themselves.`);
  }
}
