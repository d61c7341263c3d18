/** The wire formats that the meter relays. The executor may speak others. */
export const ROUTES = { chat: "/chat/completions", responses: "/responses", anthropic: "/messages" } as const;

export type RelayedApi = keyof typeof ROUTES;
