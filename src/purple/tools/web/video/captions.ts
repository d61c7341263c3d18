import { z } from "zod";
import { GaiaError } from "../../../../core/contract/errors.js";
import { secondsIn } from "../../../../documents/media/time.js";
import { fetchText } from "../pages/fetch.js";
import type { Visit } from "../visit.js";

export interface Track {
  language: string;
  automatic: boolean;
  /** Gives YouTube's json3, or WebVTT. */
  url: string;
}

interface Cue {
  second: number;
  text: string;
}

const json3Schema = z.object({
  events: z.array(z.object({ tStartMs: z.number(), segs: z.array(z.object({ utf8: z.string() })).default([]) })),
});

/** English before other languages, and a person's captions before a machine's. */
export function bestTrack(tracks: readonly Track[]): Track | undefined {
  const rank = ({ language, automatic }: Track): number => (/^en\b/.test(language) ? 0 : 2) + Number(automatic);
  return tracks.toSorted((a, b) => rank(a) - rank(b))[0];
}

/** One line for each cue, after its time. */
export async function transcriptOf({ url }: Track, visit: Visit): Promise<string> {
  const text = await fetchText(url, visit);
  if (!text.trim()) throw new GaiaError("YouTube withheld them. Search for a transcript.");
  return (text.startsWith("WEBVTT") ? vttCues(text) : json3Cues(text))
    .map(({ second, text }) => ({ second: Math.floor(second), text: text.replace(/\s+/g, " ").trim() }))
    .filter(({ text }) => text)
    .map(({ second, text }) => `[${Math.floor(second / 60)}:${String(second % 60).padStart(2, "0")}] ${text}`)
    .join("\n");
}

function json3Cues(text: string): Cue[] {
  const { events } = json3Schema.parse(JSON.parse(text));
  return events.map(({ tStartMs, segs }) => ({ second: tStartMs / 1000, text: segs.map(({ utf8 }) => utf8).join("") }));
}

function vttCues(text: string): Cue[] {
  return text.split(/\r?\n\r?\n/).flatMap((block) => {
    const [, time, words] = /^([\d:.]+) -->.*\r?\n([\s\S]*)/m.exec(block) ?? [];
    if (!time || !words) return [];
    return [{ second: secondsIn(time), text: words.replace(/<[^<>]*>/g, "") }];
  });
}
