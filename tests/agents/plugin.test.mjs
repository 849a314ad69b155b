// Replays recordings of the real opencode through our plugin, and holds its record against what the screen showed.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import promises from 'node:fs/promises';
import {syncBuiltinESMExports} from 'node:module';
import test from 'node:test';

const TRACES = new URL('traces/opencode/', import.meta.url);
const PLUGIN = fs.readFileSync(new URL('../../crates/opencode/plugin.js', import.meta.url), 'utf8');
const GRACE_MS = 1000;
const GRACE_AT_START_MS = 3000;

// The plugin's writes come here, and reach no disk.
let written = null;
Object.assign(promises, {
    mkdir: async () => {},
    rm: async () => {},
    rename: async () => {},
    writeFile: async (_path, text) => (written = text),
});
fs.rmSync = () => {};
syncBuiltinESMExports();
process.setMaxListeners(0);

let copies = 0;
async function load() {
    const module = await import(`data:text/javascript,${encodeURIComponent(`${PLUGIN}// ${copies++}`)}`);
    return module.ClaudeCodeStatus({directory: '/project'});
}

async function isRight(name) {
    const events = fs.readFileSync(new URL(name, TRACES), 'utf8').trim().split('\n').map(JSON.parse);
    const [plugins, shown, screens] = [new Map(), new Map(), new Map()];
    const agrees = ([pid, screen]) =>
        ['gone', 'unscored', shown.get(pid)].includes(screen) || (screen === 'resumed' && shown.get(pid) === 'idle');
    let deadline = Infinity;
    for (const {t, kind, pid, state, payload} of events) {
        if (t > deadline) return false;
        Date.now = () => events[0].epoch_ms + t;
        const grace = screens.get(pid) === 'unscored' ? GRACE_AT_START_MS : GRACE_MS;
        if (kind === 'truth') screens.set(pid, state);
        if (kind === 'plugin') {
            written = null;
            if (payload.type === '(loaded)') plugins.set(pid, await load());
            else await plugins.get(pid).event({event: payload});
            await new Promise(setImmediate);
            const record = JSON.parse(written);
            if (record) shown.set(pid, record.state === 'blocked' ? record.reason : record.state);
        }
        deadline = [...screens].every(agrees) ? Infinity : Math.min(deadline, t + grace);
    }
    return true;
}

test('only /new is missed', async () => {
    const misses = [];
    for (const name of fs.readdirSync(TRACES)) if (!(await isRight(name))) misses.push(name);
    assert.deepEqual(misses, ['new_session.jsonl']);
});

test('garbage throws nothing, and streamed chunks cost no write', async () => {
    const plugin = await load();
    await new Promise(setImmediate);
    written = null;
    for (const event of [null, {}, {type: 'session.status'}, {type: 'session.created', properties: {}}])
        await plugin.event({event});
    await plugin.event({event: {type: 'message.part.delta', properties: {}}});
    await new Promise(setImmediate);
    assert.equal(written, null);
});
