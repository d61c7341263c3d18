import type { Message } from "@a2a-js/sdk";
import type { ServerCallContext, User } from "@a2a-js/sdk/server";

/** One HTTP request. The SDK hands its `user` to the executor, which could not otherwise tell callers apart. */
export class Caller implements User {
  readonly isAuthenticated = false;
  readonly userName = "";
  /** `blocking` waits in silence for the end, `polling` comes back for it. */
  style: "blocking" | "polling" | "streaming" = "streaming";
  /** The message as it came, with its files. */
  message: Message | undefined;

  /** `onGone` calls back if the connection drops before the response is complete. */
  constructor(readonly onGone: (callback: () => void) => void) {}
}

export function callerOf(context: ServerCallContext): Caller {
  if (context.user instanceof Caller) return context.user;
  throw new Error("The request has no caller.");
}
