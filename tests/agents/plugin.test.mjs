// Replays recordings of the real opencode through our plugin, and holds its records against what the screen showed.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import promises from 'node:fs/promises';
import {register, syncBuiltinESMExports} from 'node:module';
import {TransformStream} from 'node:stream/web';
import test from 'node:test';

const TRACES = new URL('../traces/', import.meta.url);
const PLUGIN = new URL('../../crates/agents/opencode/plugin.js', import.meta.url);
const GRACE_MS = 1000;
const GRACE_AT_START_MS = 3000;

// In place of the library that opencode 2 lends: the replay calls the effect itself.
const SOLID = 'export const createRoot = run => run(), createEffect = run => (globalThis.effect = run)';
const HOOKS = `export const resolve = (name, context, next) => name === 'solid-js'
    ? {url: ${JSON.stringify(`data:text/javascript,${SOLID}`)}, shortCircuit: true}
    : next(name, context).then(found => name.includes('plugin.js') ? {...found, format: 'module'} : found)`;
register(`data:text/javascript,${encodeURIComponent(HOOKS)}`);

// The plugin's writes come here, and reach no disk.
let written = null;
let isInstalled = true;
Object.assign(promises, {
    access: async () => assert(isInstalled),
    mkdir: async () => (written = '"a folder"'),
    rm: async () => {},
    rename: async () => {},
    writeFile: async (_path, text) => (written = text),
});
fs.rmSync = () => {};
syncBuiltinESMExports();
process.setMaxListeners(0);

/** Returns the record that `action` has the plugin write, or null. */
async function recordOf(action) {
    written = null;
    await action();
    await new Promise(setImmediate);
    return JSON.parse(written);
}

let copies = 0;
/** A copy of the plugin, as in a process of its own. */
async function load() {
    delete globalThis.claudeCodeStatusFormat2;
    return (await import(`${PLUGIN}?${copies++}`)).default;
}

/** Each starts the plugin as one kind of process does, and returns the function that hands it an event. */
const STARTS = {
    '(loaded)': async (plugin, {directory}) => {
        const hooks = await plugin.server({directory});
        return event => hooks.event({event});
    },
    '(service)': (plugin, {directory}) => {
        const {readable, writable} = new TransformStream();
        const writer = writable.getWriter();
        plugin.setup({location: {directory}, event: {subscribe: () => readable}});
        return event => writer.write(event);
    },
    '(terminal)': async plugin => {
        let view = {route: {type: 'home'}};
        globalThis.effect = null;
        plugin.setup({ui: {router: {current: () => view.route}}, data: {session: {root: () => view.root}}});
        while (!globalThis.effect) await new Promise(setImmediate);
        const {effect} = globalThis;
        return event => effect((view = event));
    },
};

function wordOnScreen(pid, records) {
    const all = [...records.values()].flatMap(record => record.conversations);
    // `opencode run` of version 2 has no record.
    const own = records.get(pid);
    const front = own ? all.findLast(each => each.session === own.views.at(-1)?.session) : all.at(-1);
    return front?.state === 'blocked' ? front.reason : (front?.state ?? 'idle');
}

async function isRight(trace) {
    const events = fs.readFileSync(trace, 'utf8').trim().split('\n').map(JSON.parse);
    const [plugins, listeners, records, screens] = [new Map(), new Map(), new Map(), new Map()];
    const agrees = ([pid, screen]) => {
        const word = wordOnScreen(pid, records);
        return ['gone', 'unscored', word].includes(screen) || (screen === 'resumed' && /idle|waiting/.test(word));
    };
    let deadline = Infinity;
    let isJudgedByScreen = true;
    for (const {t, kind, pid, state, payload, rows} of events) {
        if (t > deadline) return false;
        Date.now = () => events[0].epoch_ms + t;
        const grace = screens.get(pid) === 'unscored' ? GRACE_AT_START_MS : GRACE_MS;
        if (kind === 'truth') screens.set(pid, state);
        if (kind === 'unjudged') isJudgedByScreen = false;
        if (kind === 'plugin') {
            if (!plugins.has(pid)) plugins.set(pid, await load());
            const start = async () => listeners.set(pid, await STARTS[payload.type](plugins.get(pid), payload));
            const record = await recordOf(payload.type in STARTS ? start : () => listeners.get(pid)(payload));
            if (record) records.set(pid, record);
        }
        if (kind === 'expect') {
            const words = [...records.values()].flatMap(record => record.conversations.map(c => c.reason ?? c.state));
            // Only the helper knows that a process is stopped.
            if (!rows.every(word => word === 'suspended' || words.includes(word))) return false;
        }
        deadline = !isJudgedByScreen || [...screens].every(agrees) ? Infinity : Math.min(deadline, t + grace);
    }
    return true;
}

async function misses(version) {
    const names = [];
    const folder = new URL(`${version}/`, TRACES);
    for (const name of fs.readdirSync(folder)) if (!(await isRight(new URL(name, folder)))) names.push(name);
    return names;
}

test('in version 1 only /new is missed', async () => assert.deepEqual(await misses('opencode'), ['new_session.jsonl']));

test('in version 2 nothing is missed', async () => assert.deepEqual(await misses('opencode2'), []));

async function startVersion1() {
    let hear;
    await recordOf(async () => (hear = await STARTS['(loaded)'](await load(), {directory: '/project'})));
    return (type, properties) => recordOf(() => hear({type, properties}));
}

test('garbage throws nothing, and streamed chunks cost no write', async () => {
    const hear = await startVersion1();
    assert(await hear('session.status', {sessionID: 's', status: {type: 'busy'}}));
    for (const type of [undefined, 'session.status', 'session.created', 'session.error', 'message.part.delta']) {
        for (const properties of [undefined, {}, {sessionID: 's'}]) assert.equal(await hear(type, properties), null);
    }
});

test('a cut through an emoji leaves text that any JSON parser takes', async () => {
    const hear = await startVersion1();
    await hear('session.status', {sessionID: 's', status: {type: 'busy'}});
    const command = `${'x'.repeat(199)}🎉${'y'.repeat(300)}`;
    await hear('permission.asked', {sessionID: 's', id: 'p', permission: 'bash', metadata: {command}});
    assert.match(written, /x\ufffd…y/);
});

test('nothing is made once the plugin has been removed', async () => {
    const hear = await startVersion1();
    isInstalled = false;
    assert.equal(await hear('session.status', {sessionID: 's', status: {type: 'busy'}}), null);
});
