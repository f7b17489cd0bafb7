import { readFileSync } from 'node:fs';

export interface Example {
  heading: string;
  script: string;
  /** The lines that a `console` block shows after its command, in which "…" stands for anything. */
  output: string[];
}

/** What a reader would run, in order: each `sh` block, each command of a `console` block, and an apply of each YAML. */
export function examplesOf(page: string): Example[] {
  const text = readFileSync(new URL(`../../../docs/${page}.md`, import.meta.url), 'utf8');
  if (!/^# .*\n\n```sh\n/.test(text)) throw new Error(`docs/${page}.md does not open with a command`);
  const examples: Example[] = [];
  let heading = '';
  for (const [, title, indent, language, block] of text.matchAll(/^#+ (.*)|^( *)```(\w*)\n([^]*?)^ *```/gm)) {
    heading = title ?? heading;
    const body = block?.replace(new RegExp(`^${indent}`, 'gm'), '');
    if (language === 'sh') examples.push({ heading, script: body, output: [] });
    if (language === 'yaml') examples.push({ heading, script: `kubectl apply -f - <<'EOF'\n${body}EOF`, output: [] });
    if (language !== 'console') continue;
    for (const [script, ...output] of body
      .split(/^\$ /m)
      .slice(1)
      .map((part) => part.trim().split('\n')))
      examples.push({ heading, script, output });
  }
  return examples;
}
