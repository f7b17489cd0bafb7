import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { PlantedFault } from './planted-faults.js';
import { loadProduct, SOURCE } from './product.js';

const files = readdirSync(SOURCE, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'));

function importsOf(file: string, text: string) {
  const found = text.matchAll(/^import (?!type )[^;]*'(\.[^']+)\.js';/gm);
  return [...found].map(([, path]) => join(dirname(file), `${path}.ts`));
}

/** Loads a faulty copy of the source. What the fault does not reach is only linked, and so is not compiled again. */
export function plant({ edits }: PlantedFault, directory: string) {
  const texts = new Map(files.map((file) => [file, readFileSync(join(SOURCE, file), 'utf8')]));
  for (const [file, text, replacement] of edits) {
    const faulty = texts.get(file)!.replaceAll(text, replacement);
    if (faulty === texts.get(file)) throw new Error(`src/${file} no longer contains "${text}": plant this fault anew`);
    texts.set(file, faulty);
  }
  const reached = new Set(edits.map(([file]) => file));
  for (const changed of reached) {
    for (const [file, text] of texts) if (importsOf(file, text).includes(changed)) reached.add(file);
  }
  for (const [file, text] of texts) {
    const path = join(directory, file);
    mkdirSync(dirname(path), { recursive: true });
    if (reached.has(file)) writeFileSync(path, text);
    else symlinkSync(join(SOURCE, file), path);
  }
  symlinkSync(join(SOURCE, '../node_modules'), join(directory, 'node_modules'));
  return loadProduct(directory);
}
