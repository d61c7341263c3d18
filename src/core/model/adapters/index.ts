import type { Api } from "../../settings/model.js";
import type { Adapter } from "./adapter.js";
import { anthropic } from "./anthropic.js";
import { chat } from "./chat.js";
import { responses } from "./responses.js";

export const adapters: Record<Api, Adapter> = { chat, responses, anthropic };
