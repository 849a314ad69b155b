// Claude Code Status: notes this process's state in one small file, for the panel to show.
// `claude-code-status uninstall --agent opencode` removes it. It never waits, prints, throws or starts a process.
import {readFileSync, rmSync, statSync} from 'node:fs';
import {mkdir, rename, rm, writeFile} from 'node:fs/promises';
import {homedir} from 'node:os';

/** @typedef {{state: string, reason?: string, detail?: string, tool?: string, resets_at?: number, by_user?: boolean, since: number}} Status */

const FOLDER = `${homedir()}/.local/state/claude-code-status/opencode`;
/** A retry that is further off than this waits for a usage limit to lift. */
const LIMIT_MS = 60_000;
/** Progress is noted this seldom, because every streamed chunk is an event. */
const PROGRESS_MS = 20_000;

/** @type {Status} That of the latest session without a parent. */
let status = {state: 'idle', since: Date.now()};
let current = '';
let wasInterrupted = false;
/** @type {Map<string, Status & {session: string}>} The open requests of all sessions, by id. */
const requests = new Map();
/** @type {Map<string, {title: string, parentID?: string}>} */
const sessions = new Map();
let activeAt = Date.now();
let saving = Promise.resolve();

/** @param {unknown} text */
function brief(text) {
    const line = String(text ?? '');
    return line.length > 400 ? `${line.slice(0, 200)}…${line.slice(-200)}` : line;
}

/** @param {Omit<Status, 'since'>} next */
function become(next) {
    const goesOn = status.state === 'busy' && next.state === 'busy';
    status = {...next, since: goesOn ? status.since : Date.now()};
}

/** @param {any} error */
function failed({name, data}) {
    const isAuth = [401, 403].includes(data?.statusCode) || name === 'ProviderAuthError';
    const reason = isAuth ? 'auth' : data?.statusCode === 429 ? 'rate_limit' : 'error';
    become({state: 'blocked', reason, detail: brief(data?.message ?? name)});
}

/** @param {any} news */
function statusChanged({type, next, attempt, message}) {
    if (type === 'retry' && next - Date.now() > LIMIT_MS) {
        become({state: 'blocked', reason: 'rate_limit', detail: brief(message), resets_at: Math.round(next)});
    } else if (type === 'retry') {
        become({state: 'busy', reason: 'retrying', detail: brief(`attempt ${attempt + 1}, ${message}`)});
    } else if (type === 'busy') {
        // Each step begins with this, so a turn that outlives a denial ends as finished.
        wasInterrupted = false;
        become({state: 'busy'});
    } else if (status.state === 'busy' || status.resets_at) {
        // An error just before the end stands.
        become({state: 'waiting', reason: wasInterrupted ? 'interrupted' : 'finished', by_user: wasInterrupted});
    }
}

/**
 * @param {string} type
 * @param {any} fields
 * @returns {boolean} whether it is worth a write
 */
function hear(type, fields) {
    const session = fields.sessionID ?? fields.info?.id;
    const isChild = Boolean(sessions.get(session)?.parentID);
    const asked = {state: 'blocked', session, since: Date.now()};
    switch (type) {
        case 'session.created':
        case 'session.updated': {
            const {title, parentID} = fields.info;
            const isNews = sessions.get(session)?.title !== title;
            sessions.set(session, {title, parentID});
            return isNews;
        }
        case 'permission.asked': {
            const detail = brief(fields.metadata?.command ?? fields.patterns?.join(' '));
            requests.set(fields.id, {...asked, reason: 'permission', tool: brief(fields.permission), detail});
            return true;
        }
        case 'question.asked':
            requests.set(fields.id, {...asked, reason: 'question', detail: brief(fields.questions?.[0]?.question)});
            return true;
        case 'permission.replied':
        case 'question.replied':
        case 'question.rejected':
            wasInterrupted = !isChild && (fields.reply === 'reject' || type === 'question.rejected');
            return requests.delete(fields.requestID);
        case 'session.error':
            if (isChild || !fields.error) return false;
            if (fields.error.name === 'MessageAbortedError') wasInterrupted = true;
            else failed(fields.error);
            return true;
        case 'session.status':
            if (fields.status.type === 'idle') {
                for (const [id, request] of requests) if (request.session === session) requests.delete(id);
            } else if (!isChild) {
                current = session;
            }
            if (session === current) statusChanged(fields.status);
            return true;
        default:
            return type.startsWith('message.') && Math.abs(Date.now() - activeAt) > PROGRESS_MS;
    }
}

/** @param {string} cwd */
function begin(cwd) {
    const start = Number(readFileSync('/proc/self/stat', 'utf8').split(') ').at(-1)?.split(' ')[19]);
    const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
    const owner = {version: 1, pid: process.pid, start, boot, namespace: statSync('/proc/self/ns/pid').ino, cwd};
    const file = `${FOLDER}/${process.pid}-${start}.json`;
    const write = async () => {
        const title = sessions.get(current)?.title;
        const shown = {...([...requests.values()][0] ?? status), session: current, active_at: activeAt};
        const record = {...owner, ...shown, title: title?.startsWith('New session - ') ? '' : brief(title)};
        await mkdir(FOLDER, {recursive: true, mode: 0o700});
        // A sandbox may have left a link under the draft's name, so the draft is always made anew.
        await rm(`${file}.new`, {force: true});
        await writeFile(`${file}.new`, JSON.stringify(record), {mode: 0o600, flag: 'wx'});
        await rename(`${file}.new`, file);
    };
    const save = () => {
        saving = saving.then(write).catch(() => {});
    };
    save();
    process.once('exit', () => quietly(() => rmSync(file)));
    return save;
}

/**
 * @template T
 * @param {() => T} work
 */
function quietly(work) {
    try {
        return work();
    } catch {
        return undefined;
    }
}

/** @param {{directory: string}} context */
export const ClaudeCodeStatus = async context => {
    const save = quietly(() => begin(context.directory));
    return {
        /** @param {{event: {type: string, properties: any}}} message */
        event: async message => {
            if (!quietly(() => hear(message.event.type, message.event.properties))) return;
            if (status.reason !== 'retrying') activeAt = Date.now();
            save?.();
        },
    };
};
