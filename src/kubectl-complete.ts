#!/usr/bin/env node
// To complete `kubectl draingate`, kubectl runs the program kubectl_complete-draingate with the words typed so far.
process.argv.splice(2, 0, 'complete', '--');
await import('./main.js');
