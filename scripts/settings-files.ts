import { sections } from "../src/core/settings/table/index.js";
import type { Row } from "../src/core/settings/table/row.js";

const PRECEDENCE = "A flag beats the environment, and the environment beats `.env`. An empty value counts as unset.";

function bySection(heading: (title: string) => string, line: (row: Row) => string): string {
  return Object.entries(sections)
    .map(([title, rows]) => [heading(title), ...Object.values(rows).map(line)].join("\n"))
    .join("\n\n");
}

function envLines({ variable, help, common, example, default: usual }: Row): string {
  return `# ${help}\n${common ? "" : "# "}${variable}=${usual ?? example ?? ""}`;
}

function tableLine({ variable, flag, help, recorded, default: usual }: Row): string {
  const mark = recorded ? { restore: "†", require: "‡" }[recorded] : "";
  const names = `\`${variable}\`${mark}${flag ? `, \`${flag.split(" ")[0]}\`` : ""}`;
  return `|${names}|${help}${usual ? ` (\`${usual}\`)` : ""}|`;
}

const envExample = `# Copy this file to .env and fill in what you use. Nothing is required. Commented values are defaults or examples.
# ${PRECEDENCE}
# Made by \`npm run settings\` from src/core/settings/table/.

${bySection((title) => `# --- ${title}`, envLines)}

# --- Docker Compose only
# GAIA_UID=
# GAIA_LLAMA_MODEL=
# GAIA_QUEUE_PASSWORD=
`;

const reference = `<!-- Made by \`npm run settings\` from src/core/settings/table/. -->
# Settings

${PRECEDENCE} \`GAIA_ENV_FILE\` names another file than \`.env\`.
Defaults are in brackets. A run records the marked settings, and a resume takes them from the run. If the environment has
another value by then, the resume overrides it (†) or refuses to start (‡). Keys are never recorded.

${bySection((title) => `## ${title}\n\n|Setting|Meaning|\n|---|---|`, tableLine)}
`;

/** By their paths in the package. */
export const generatedFiles = { ".env.example": envExample, "docs/settings.md": reference };
