import type { Element } from "../../xml.js";
import type { Part } from "../package.js";
import type { Numbering } from "./numbering.js";
import type { StyleChain } from "./styles.js";

/** What is needed to write the text of one part of a document: its body, its footnotes or a header. */
export interface WordContext {
  part: Part;
  /** The markdown of the charts, diagrams and other parts that this one refers to, by their paths. */
  embedded: Map<string, string>;
  styles: StyleChain;
  numbering: Numbering;
  /** The run properties that the current paragraph's styles give. */
  inherited: (Element | undefined)[];
  /** Text in this colour is not marked. */
  usualColour: string | undefined;
  /** The mark for a reference to a footnote, an endnote or a comment, whose text comes after the body. */
  refer(reference: Element): string;
  /** Writes the paragraphs and tables of a text box. */
  blocks(parent: Element, context: WordContext): string;
  /** The fields that are open, innermost last. One may span paragraphs. */
  fields: { code: string; inResult: boolean }[];
}
