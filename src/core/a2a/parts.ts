import { randomUUID } from "node:crypto";
import { Message, type Part, type Role } from "@a2a-js/sdk";
import type { Attachment } from "../contract/solver.js";

function part(content: Part["content"], filename = "", mediaType = ""): Part {
  return { content, filename, mediaType, metadata: undefined };
}

export function textPart(text: string): Part {
  return part({ $case: "text", value: text });
}

export function dataPart(data: object): Part {
  return part({ $case: "data", value: data });
}

export function filePart({ name, mediaType, bytes }: Attachment): Part {
  return part({ $case: "raw", value: Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength) }, name, mediaType);
}

export function message(role: Role, parts: Part[], fields: Partial<Message> = {}): Message {
  return { ...Message.fromJSON({ messageId: randomUUID() }), role, parts, ...fields };
}

/** Data parts become JSON, and a linked file becomes its address, which an agent can fetch like any page. */
export function textIn(parts: readonly Part[]): string {
  const texts = parts.flatMap(({ content, filename }) => {
    if (content?.$case === "text") return [content.value];
    if (content?.$case === "data") return [JSON.stringify(content.value)];
    return content?.$case === "url" ? [`The file ${filename} is at ${content.value}`] : [];
  });
  return texts.join("\n");
}

export function filesIn(parts: readonly Part[]): Attachment[] {
  return parts.flatMap(({ content, filename, mediaType }) =>
    content?.$case === "raw"
      ? [{ name: filename, mediaType: mediaType || "application/octet-stream", bytes: content.value }]
      : [],
  );
}
