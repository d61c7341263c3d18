import { encodingNamed } from "../../text/decode.js";
import { text, valueType } from "../values.js";
import { endpointRows, ownedBy, pricesRow } from "./row.js";

export const taskFields = ["question", "answer", "id", "level", "file", "image", "choices", "aliases"] as const;
export type TaskField = (typeof taskFields)[number];

/** The column that the user named for each field. `none` leaves a field without one. */
export type ColumnChoices = Partial<Record<TaskField, string>>;

const columnChoices = valueType(
  (given): ColumnChoices | undefined => {
    const pairs = given.split(/,(?=[^,=]*=)/).map((pair) => {
      const [, field = "", column = ""] = /^([^=]*)=(.*)$/s.exec(pair) ?? [];
      return [taskFields.find((name) => name === field.trim().toLowerCase()), text.parse(column)];
    });
    return pairs.every(([field, column]) => field && column) ? Object.fromEntries(pairs) : undefined;
  },
  (given) =>
    `takes FIELD=COLUMN pairs, such as question=Query,answer=Gold, not "${given}". The fields are ${taskFields.join(", ")}.`,
);

export const evaluationRows = ownedBy("green", {
  columns: {
    variable: "GAIA_COLUMNS",
    flag: "--columns <field=column,…>",
    type: columnChoices,
    example: "question=Query,answer=Gold",
    help: "which of your dataset's columns hold the question, answer, id, level, file, image, choices and aliases",
    recorded: "restore",
  },
  encoding: {
    variable: "GAIA_ENCODING",
    flag: "--encoding <name>",
    type: valueType(encodingNamed, (given) => `must name an encoding, such as windows-1252, not "${given}".`),
    example: "windows-1252",
    help: "the encoding of your dataset's text, if it is not Unicode",
    recorded: "restore",
  },
  judgeModel: {
    variable: "GAIA_JUDGE_MODEL",
    flag: "--judge-model <name>",
    type: text,
    help: "the model that decides whether an answer matches the gold, for --scorer judge",
    recorded: "restore",
  },
  ...endpointRows("judge", "restore"),
  judgePrices: pricesRow("GAIA_JUDGE_PRICES"),
});
