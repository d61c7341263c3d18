import type { PurpleSettings } from "./settings.js";
import { perceivingModel, type SideModel, sideModel } from "./side-models.js";

/** Gemini takes requests of 20 MB, and base64 adds a third. */
const MAX_INLINE_BYTES = 14e6;

export interface DocumentSettings {
  /** The longest side, in pixels, of an image that goes to a model. */
  imageSide: number;
  vision: SideModel | undefined;
  transcription: SideModel | undefined;
  /** The main model, where it hears and sees a recording itself and no transcription endpoint is set. */
  perceiver: SideModel | undefined;
  /** The most that the transcription endpoint takes in one request. */
  transcriptionBytes: number;
  chunkr: { baseUrl: string; apiKey: string; takesTaskFiles: boolean } | undefined;
}

export function documentSettings(settings: PurpleSettings): DocumentSettings {
  const { chunkrKey, chunkrUrl } = settings;
  const transcription = sideModel(settings, "transcription");
  const perceiver = transcription ? undefined : perceivingModel(settings);
  return {
    imageSide: settings.imageSide,
    vision: sideModel(settings, "vision"),
    transcription,
    perceiver,
    transcriptionBytes: perceiver ? MAX_INLINE_BYTES : settings.transcriptionMaxMb * 1e6,
    chunkr: chunkrKey ? { baseUrl: chunkrUrl, apiKey: chunkrKey, takesTaskFiles: settings.chunkrTaskFiles } : undefined,
  };
}
