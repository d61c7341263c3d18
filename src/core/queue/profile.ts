import type { AgentProfile } from "../contract/profile.js";

/** In a few words, for a trace or a notice. */
export function describeAgent({ model, strategy }: AgentProfile): string {
  if (!model) return strategy;
  return `${model.name} (${[model.server, model.build, strategy].filter(Boolean).join(", ")})`;
}

/** Without what belongs to one machine, so that a run can resume on others. */
export function portable(profile: AgentProfile): AgentProfile {
  return { ...profile, tools_off: {}, model: profile.model && { ...profile.model, slots: null, build: null } };
}

/** What holds for every worker. Where they differ, the fact `workers` says so. */
export function commonProfile(profiles: readonly AgentProfile[]): AgentProfile | null {
  const all = profiles.map(portable);
  const [first] = all;
  if (!first) return null;
  const agree = (part: (profile: AgentProfile) => unknown): boolean =>
    all.every((profile) => JSON.stringify(part(profile)) === JSON.stringify(part(first)));
  if (agree((profile) => profile)) return { ...first, tools_off: profiles[0]?.tools_off ?? {} };
  const facts = Object.entries(first.facts).filter(([name]) => agree((profile) => profile.facts[name]));
  return {
    strategy: [...new Set(all.map(({ strategy }) => strategy))].sort().join("+"),
    model: agree(({ model }) => model) ? first.model : null,
    tools: first.tools.filter((name) => all.every(({ tools }) => tools.includes(name))),
    tools_off: {},
    prompt_hash: agree(({ prompt_hash }) => prompt_hash) ? first.prompt_hash : null,
    facts: { ...Object.fromEntries(facts), workers: "mixed" },
  };
}
