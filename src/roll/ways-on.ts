import type { Roll } from '../api/roll.js';

/** The commands with which a person goes on from a stopped roll, each in a sentence. */
export function waysOn(
  { metadata, spec, status }: Roll,
  suggest = (command: string): string => `draingate ${command}`,
): string[] {
  const withFlags = (flags: string): string => suggest(`roll roll/${metadata.name} ${flags}`);
  const command = spec.job ? '' : ' -- COMMAND';
  const hasNotComeBack = status?.nodes?.some(({ step }) => step === 'AwaitingNode');
  const again = `To run the ${spec.job ? 'Job' : 'command'} again for a node that has not come back`;
  return [
    `To go on: ${withFlags('--resume')}${command}`,
    ...(hasNotComeBack ? [`${again}: ${withFlags('--resume --rerun')}${command}`] : []),
    `To give up, and put its nodes back in service as they are: ${withFlags('--abort')}`,
  ];
}
