import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

// A folder may import from its own row and the rows below it.
const layers = [
  ['cli'],
  ['server'],
  ['admission'],
  ['roll'],
  ['controller'],
  ['rules'],
  ['proof'],
  ['requests'],
  ['drainers'],
  ['scheduling'],
  ['workloads'],
  ['providers'],
  ['audit'],
  ['tls'],
  ['kube'],
  ['api'],
];

const layering = layers.flatMap((row, index) =>
  row.map((folder) => {
    const barred = [
      'main',
      ...layers.slice(0, index).flat(),
      ...(folder === 'admission' ? ['roll', 'controller'] : []),
    ];
    const pattern = {
      regex: `^(\\.\\./)+(${barred.join('|')})(/|\\.js$)`,
      message: 'Imports point down the layers only: see docs/architecture.md.',
    };
    return { files: [`src/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns: [pattern] }] } };
  }),
);

// Only drainers/ and providers/ know the kinds of target and the providers apart.
const generic = ['admission', 'controller', 'rules', 'requests', 'proof'].map((folder) => `src/${folder}/**`);
const noBranchOnKind = [
  "BinaryExpression > MemberExpression[property.name='kind']:matches([object.name='target'], [object.property.name='target'])",
  "SwitchStatement > MemberExpression[property.name='kind']",
  'ImportDeclaration[source.value=/providers.(cluster-api|openshift|hypershift|karpenter|cluster-autoscaler)/]',
  String.raw`ImportDeclaration[source.value=/drainers.(node|statefulset)\x2f/]`,
].map((selector) => ({
  selector,
  message: 'Put what differs by kind or provider behind Drainer, Provider or PoolKind.',
}));

export default defineConfig(
  { ignores: ['dist'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    files: ['src/**/*.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  layering,
  { files: generic, rules: { 'no-restricted-syntax': ['error', ...noBranchOnKind] } },
);
