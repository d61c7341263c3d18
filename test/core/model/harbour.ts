import { z } from "zod";
import { PIXEL } from "../../support/model.js";

const tool = (name, shape, run) => ({ name, description: "A tool.", input: z.object(shape), run });

/** Only `tide_height` for Ferrow, or `highest_tide`, gives 417. */
export const harbourTools = [
  tool("tide_height", { port: z.string() }, ({ port }) => (port === "Ferrow" ? "417" : "unknown port")),
  tool("highest_tide", { ports: z.array(z.string()) }, ({ ports }) => (ports.includes("Ferrow") ? "417" : "none")),
  tool("list_ports", { region: z.string().optional() }, () => "Ferrow, Ansel"),
  tool("tide_chart", { port: z.string() }, () => ({
    text: "A chart.",
    images: [{ mediaType: "image/png", bytes: PIXEL }],
  })),
  tool("harbour_log", { day: z.number(), emoji: z.boolean().optional() }, ({ day, emoji }) =>
    emoji ? `a${"🌊".repeat(30_000)}${"🌊".slice(0, 1)}` : `Day ${day}: ${"calm water. ".repeat(750)}`,
  ),
];

export const harbourOnly = { GAIA_TOOLS: harbourTools.map(({ name }) => name).join() };
