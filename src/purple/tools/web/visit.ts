import { messageOf } from "../../../core/contract/errors.js";
import type { WebSettings } from "../../../core/settings/web.js";
import type { RenderPage } from "../browser/render.js";
import type { ReadContext } from "../files/media-readers.js";
import { type LeakGuard, LeakWithheld } from "../guards/leak-guard.js";
import type { WebCache } from "./cache.js";
import type { CookieJar } from "./pages/cookies.js";
import type { Send } from "./transport.js";

/** One call of `read_page`, or one request from the model's code, with all that it works with. */
export interface Visit extends ReadContext {
  web: WebSettings;
  cache: WebCache;
  /** Under the address guard. */
  send: Send;
  render: RenderPage | undefined;
  guard: LeakGuard;
  cookies: CookieJar;
}

/** The words for a failure that another way may get around. An abort or a leak is thrown on. */
export function explain(error: unknown, { signal }: Visit): string {
  signal.throwIfAborted();
  if (error instanceof LeakWithheld) throw error;
  return messageOf(error);
}
