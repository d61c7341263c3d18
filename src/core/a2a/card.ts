import { readFileSync } from "node:fs";
import { AgentCard } from "@a2a-js/sdk";
import { duplicateInterfacesForLegacy } from "@a2a-js/sdk/compat/v0_3";
import { parse } from "smol-toml";
import { z } from "zod";
import { GaiaError, messageOf } from "../contract/errors.js";
import { type AgentProfile, agentProfileSchema } from "../contract/profile.js";
import { packagePath, packageVersion } from "../process/package.js";
import { decodeText } from "../text/decode.js";
import { EXTENSION } from "./metadata.js";

const words = z.array(z.string());
const cardFileSchema = z.object({
  name: z.string(),
  description: z.string(),
  defaultInputModes: words,
  defaultOutputModes: words,
  skills: z
    .array(
      z.object({ id: z.string(), name: z.string(), description: z.string(), tags: words, examples: words.optional() }),
    )
    .min(1),
});
export type CardContent = z.infer<typeof cardFileSchema> & { version: string };

export function readCardFile(colour: "green" | "purple"): CardContent {
  const path = packagePath(`.scenario/${colour}_agent_card.toml`);
  try {
    return { ...cardFileSchema.parse(parse(decodeText(readFileSync(path)))), version: packageVersion() };
  } catch (error) {
    throw new GaiaError(
      `Cannot read the card ${path}: ${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}`,
    );
  }
}

/** A card for callers of A2A 1.0 and 0.3 alike. */
export function agentCard(content: CardContent, url: string, guarded: boolean, profile?: AgentProfile): AgentCard {
  const extension = {
    uri: EXTENSION,
    description: "Limits in, and trace and usage out, in metadata.",
    params: profile && { profile },
  };
  const security = {
    securitySchemes: { bearer: { httpAuthSecurityScheme: { scheme: "bearer" } } },
    securityRequirements: [{ schemes: { bearer: { list: [] } } }],
  };
  const card = AgentCard.fromJSON({
    ...content,
    supportedInterfaces: [{ url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
    capabilities: { streaming: true, pushNotifications: false, extensions: [extension] },
    ...(guarded && security),
  });
  return { ...card, supportedInterfaces: duplicateInterfacesForLegacy(card.supportedInterfaces, ["JSONRPC"]) };
}

/** Undefined for an agent that is none of our services. */
export function extensionOn(card: AgentCard): { profile: AgentProfile | null } | undefined {
  const extension = card.capabilities?.extensions?.find(({ uri }) => uri === EXTENSION);
  return extension && { profile: agentProfileSchema.safeParse(extension.params?.profile).data ?? null };
}
