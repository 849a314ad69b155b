import js from '@eslint/js';

const GJS = ['console', 'global', 'logError', 'setTimeout', 'TextDecoder'];

export default [
    js.configs.recommended,
    {
        languageOptions: {globals: Object.fromEntries(GJS.map(name => [name, 'readonly']))},
        rules: {
            eqeqeq: 'error',
            'no-shadow': ['error', {allow: ['_']}],
            'no-unused-vars': ['error', {argsIgnorePattern: '^_'}],
            'no-var': 'error',
            'prefer-const': 'error',
        },
    },
    {
        files: ['editor/*.js'],
        languageOptions: {sourceType: 'commonjs', globals: {clearTimeout: 'readonly', process: 'readonly'}},
    },
    {
        files: ['crates/*/*/*.js', 'tests/agents/*.mjs', 'tests/harness/agents/*.js'],
        languageOptions: {globals: {process: 'readonly', setImmediate: 'readonly', URL: 'readonly'}},
    },
];
