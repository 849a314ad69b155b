// Claude Code Status: notes the state of this process's conversations in one small file, for the panel to show.
// `claude-code-status uninstall --agent opencode` removes it. It never waits, prints, throws or starts a process.
//
// opencode 1 calls `server`. opencode 2 calls `setup`: in its service, which has the conversations, and in each
// terminal, which knows the one in front.
import {Buffer} from 'node:buffer';
import {readFileSync, rmSync, statSync} from 'node:fs';
import {access, mkdir, rename, rm, writeFile} from 'node:fs/promises';
import {homedir} from 'node:os';
import {fileURLToPath} from 'node:url';

/** @typedef {{state: string, reason?: string, detail?: string, tool?: string, resets_at?: number, by_user?: boolean, since: number}} Status */
/** @typedef {{status: Status, activeAt: number, title?: string, cwd?: string, parent?: string, wasStopped?: boolean}} Session */

const FOLDER = `${homedir()}/.local/state/claude-code-status/opencode`;
/** A retry that is further off than this waits for a usage limit to lift. */
const LIMIT_MS = 60_000;
/** Progress is noted this seldom, because every streamed chunk is an event. */
const PROGRESS_MS = 20_000;
/** Of conversations, and of views. The oldest make way. */
const MAX_LISTED = 200;
/** A bound on a walk up the parents. */
const MAX_DEPTH = 32;
/** opencode 2 has this in the place of a session's id. */
const NO_SESSION = 'global';

function newMemory() {
    return {
        /** @type {Map<string, Session>} */
        sessions: new Map(),
        /** @type {Map<string, Status & {session: string}>} The open prompts of all sessions, by id. */
        requests: new Map(),
        /** @type {{session: string, at: number}[]} When each conversation was in front. The start page has no id. */
        views: [],
        cwd: '',
        since: Date.now(),
        saving: Promise.resolve(),
    };
}

// opencode can load this file once for each project, and again after an upgrade. The copies share one record.
/** @type {any} */
const shared = globalThis;
/** @type {ReturnType<typeof newMemory>} */
const memory = (shared.claudeCodeStatusFormat2 ??= newMemory());
const {sessions, requests, views} = memory;

/** @param {unknown} text */
function brief(text) {
    const line = String(text ?? '');
    return line.length > 400 ? `${line.slice(0, 200)}…${line.slice(-200)}` : line;
}

/** @param {string} id */
function sessionOf(id) {
    const session = sessions.get(id) ?? {status: {state: 'idle', since: Date.now()}, activeAt: Date.now()};
    sessions.set(id, session);
    return session;
}

/**
 * The conversation that a session is part of.
 * @param {string} id
 */
function rootOf(id) {
    for (let depth = 0; depth < MAX_DEPTH; depth++) id = sessions.get(id)?.parent ?? id;
    return id;
}

/** @param {string} session */
function noteInFront(session) {
    // Of one stay in front, the first moment and the last are enough.
    if (views.length > 1 && views.slice(-2).every(view => view.session === session)) views.pop();
    views.push({session, at: Date.now()});
    views.splice(0, views.length - MAX_LISTED);
}

/**
 * @param {Session} session
 * @param {Omit<Status, 'since'>} next
 */
function become(session, next) {
    const goesOn = session.status.state === 'busy' && next.state === 'busy';
    session.status = {...next, since: goesOn ? session.status.since : Date.now()};
    if (next.reason !== 'retrying') session.activeAt = Date.now();
}

/** @param {Session} session */
function isAtWork({status}) {
    return status.state === 'busy' || status.resets_at !== undefined;
}

/**
 * Each step begins with this, so a turn that outlives a denial ends as finished.
 * @param {Session} session
 */
function work(session) {
    session.wasStopped = false;
    become(session, {state: 'busy'});
}

/**
 * @param {Session} session
 * @param {{at: number, attempt: number, message: string}} retry
 */
function retry(session, {at, attempt, message}) {
    if (at - Date.now() > LIMIT_MS) {
        become(session, {state: 'blocked', reason: 'rate_limit', detail: brief(message), resets_at: Math.round(at)});
    } else {
        become(session, {state: 'busy', reason: 'retrying', detail: brief(`attempt ${attempt}, ${message}`)});
    }
}

/**
 * @param {Session} session
 * @param {{kind: string, status?: number, message?: string}} error
 */
function fail(session, {kind, status = 0, message}) {
    let reason = 'error';
    if (status === 429 || /quota|rate-limit/.test(kind)) reason = 'rate_limit';
    if ([401, 403].includes(status) || /auth/i.test(kind)) reason = 'auth';
    become(session, {state: 'blocked', reason, detail: brief(message ?? kind)});
}

/** @param {string} id */
function end(id) {
    for (const [key, request] of requests) if (request.session === id) requests.delete(key);
    const session = sessionOf(id);
    // An error just before the end stands.
    if (!isAtWork(session)) return;
    const reason = session.wasStopped ? 'interrupted' : 'finished';
    become(session, {state: 'waiting', reason, by_user: session.wasStopped});
}

/**
 * @param {string} id
 * @param {string} session
 * @param {{reason: string, detail: unknown, tool?: string}} prompt
 */
function ask(id, session, {reason, detail, tool}) {
    requests.set(id, {state: 'blocked', reason, detail: brief(detail), tool, session, since: Date.now()});
}

/**
 * @param {string} id
 * @param {boolean} isRefused
 */
function answer(id, isRefused) {
    const request = requests.get(id);
    if (!request) return;
    requests.delete(id);
    Object.assign(sessionOf(request.session), {wasStopped: isRefused, activeAt: Date.now()});
}

/**
 * Says whether that is worth a write.
 * @param {string} id
 */
function progress(id) {
    const session = sessions.get(id);
    if (!session || session.status.reason === 'retrying') return false;
    const isDue = isAtWork(session) && Math.abs(Date.now() - session.activeAt) > PROGRESS_MS;
    if (isDue) session.activeAt = Date.now();
    return isDue;
}

/**
 * An event of opencode 1. It tells of no change of view, so what the user writes or answers in is taken to be in front.
 * @param {{type: string, properties: any}} event
 * @param {string} cwd
 * @returns {boolean} whether it is worth a write
 */
function hearVersion1({type, properties: fields}, cwd) {
    const id = fields.sessionID ?? fields.info?.id;
    if (typeof id !== 'string') return false;
    switch (type) {
        case 'session.created':
        case 'session.updated': {
            const {title, parentID: parent, directory} = fields.info;
            const isNews = sessions.get(id)?.title !== title;
            Object.assign(sessionOf(id), {title, parent, cwd: directory});
            return isNews;
        }
        case 'session.deleted':
            end(id);
            return sessions.delete(id);
        case 'permission.asked': {
            const detail = fields.metadata?.command ?? fields.patterns?.join(' ');
            ask(fields.id, id, {reason: 'permission', tool: brief(fields.permission), detail});
            return true;
        }
        case 'question.asked':
            ask(fields.id, id, {reason: 'question', detail: fields.questions?.[0]?.question});
            return true;
        case 'permission.replied':
        case 'question.replied':
        case 'question.rejected':
            answer(fields.requestID, fields.reply === 'reject' || type === 'question.rejected');
            noteInFront(rootOf(id));
            return true;
        case 'session.error': {
            const {name, data} = fields.error;
            if (name === 'MessageAbortedError') sessionOf(id).wasStopped = true;
            else fail(sessionOf(id), {kind: name, status: data?.statusCode, message: data?.message});
            return true;
        }
        case 'session.status': {
            const {type: kind, next, attempt, message} = fields.status;
            const session = sessionOf(id);
            session.cwd ??= cwd;
            if (kind === 'busy' && !isAtWork(session) && !session.parent) noteInFront(id);
            if (kind === 'busy') work(session);
            else if (kind === 'retry') retry(session, {at: next, attempt: attempt + 1, message});
            else end(id);
            return true;
        }
        default:
            return type.startsWith('message.') && progress(id);
    }
}

/**
 * An MCP server's question names no session. It holds up the one that was last at work in its folder.
 * @param {any} form
 * @param {string | undefined} folder
 * @returns {boolean} whether it is worth a write
 */
function askForAServer(form, folder) {
    const atWork = [...sessions].filter(([, session]) => isAtWork(session) && (!folder || session.cwd === folder));
    const [latest] = atWork.sort(([, one], [, other]) => other.activeAt - one.activeAt);
    if (latest) ask(form.id, latest[0], {reason: 'question', detail: form.metadata?.message});
    return Boolean(latest);
}

/**
 * An event of opencode 2.
 * @param {{type: string, data: any, location?: {directory: string}}} event
 * @returns {boolean} whether it is worth a write
 */
function hearVersion2({type, data: fields, location}) {
    const id = fields.sessionID ?? fields.form?.sessionID;
    if (typeof id !== 'string') return false;
    if (id === NO_SESSION && type === 'form.created') return askForAServer(fields.form, location?.directory);
    const session = sessionOf(id);
    session.cwd = fields.location?.directory ?? session.cwd ?? location?.directory;
    switch (type) {
        case 'session.created':
            Object.assign(session, {title: fields.title, parent: fields.parentID});
            break;
        case 'session.renamed':
            session.title = fields.title;
            break;
        case 'session.deleted':
            end(id);
            sessions.delete(id);
            break;
        case 'session.execution.started':
        case 'session.step.started':
            work(session);
            break;
        case 'session.retry.scheduled':
            retry(session, {at: fields.at, attempt: fields.attempt, message: fields.error?.message});
            break;
        case 'session.execution.failed':
            fail(session, {...fields.error, kind: fields.error.type});
            end(id);
            break;
        case 'session.execution.interrupted':
            // The turn that takes its place begins at once.
            if (fields.reason === 'superseded') return false;
            session.wasStopped ||= fields.reason === 'user';
            if (!session.wasStopped) fail(session, {kind: 'error', message: 'The turn was cut off'});
            end(id);
            break;
        case 'session.execution.succeeded':
            end(id);
            break;
        case 'permission.asked':
            ask(fields.id, id, {reason: 'permission', tool: brief(fields.action), detail: fields.resources?.join(' ')});
            break;
        case 'form.created':
            ask(fields.form.id, id, {reason: 'question', detail: fields.form.fields?.[0]?.description});
            break;
        case 'permission.replied':
            answer(fields.requestID, fields.reply === 'reject');
            break;
        case 'form.replied':
        case 'form.cancelled':
            answer(fields.id, type === 'form.cancelled');
            break;
        default:
            return progress(id);
    }
    return true;
}

/** A child's prompt blocks its conversation, and a child's work keeps it busy. */
function conversations() {
    const all = new Map();
    for (const [id, {status, activeAt, title, cwd, parent}] of sessions) {
        if (parent || status.state === 'idle') continue;
        const name = title?.startsWith('New session - ') ? '' : brief(title);
        all.set(id, {session: id, title: name, cwd: cwd ?? memory.cwd, active_at: activeAt, status});
    }
    for (const [id, child] of sessions) {
        const root = child.parent && all.get(rootOf(id));
        if (!root) continue;
        root.active_at = Math.max(root.active_at, child.activeAt);
        if (isAtWork(child) && (root.status.state === 'waiting' || child.status.resets_at)) root.status = child.status;
    }
    for (const {session, ...prompt} of [...requests.values()].reverse()) {
        const root = all.get(rootOf(session));
        if (root) root.status = prompt;
    }
    const listed = [...all.values()].sort((one, other) => one.active_at - other.active_at).slice(-MAX_LISTED);
    return listed.map(({status, ...rest}) => ({...rest, ...status}));
}

/** Half an emoji is no text in JSON, and comes back from a buffer as U+FFFD. */
const wellFormed = (/** @type {string} */ _name, /** @type {unknown} */ value) =>
    typeof value === 'string' ? Buffer.from(value).toString() : value;

/**
 * Returns the function that saves the record.
 * @param {string} cwd
 * @param {boolean} tellsEachView
 */
function begin(cwd, tellsEachView) {
    const start = Number(readFileSync('/proc/self/stat', 'utf8').split(') ').at(-1)?.split(' ')[19]);
    const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
    const owner = {version: 2, pid: process.pid, start, boot, namespace: statSync('/proc/self/ns/pid').ino};
    const file = `${FOLDER}/${process.pid}-${start}.json`;
    const write = async () => {
        // This fails once we have been uninstalled.
        await access(fileURLToPath(import.meta.url));
        await mkdir(FOLDER, {recursive: true, mode: 0o700});
        const own = {cwd: memory.cwd, since: memory.since, tells_each_view: tellsEachView};
        const text = JSON.stringify({...owner, ...own, views, conversations: conversations()}, wellFormed);
        // A sandbox may have left a link under the draft's name, so the draft is always made anew.
        await rm(`${file}.new`, {force: true});
        await writeFile(`${file}.new`, text, {mode: 0o600, flag: 'wx'});
        await rename(`${file}.new`, file);
    };
    const save = () => {
        memory.saving = memory.saving.then(write).catch(() => {});
    };
    if (!memory.cwd) process.once('exit', () => quietly(() => rmSync(file)));
    memory.cwd ||= cwd;
    save();
    return save;
}

/**
 * @template T
 * @param {() => T} action
 */
function quietly(action) {
    try {
        return action();
    } catch {
        return undefined;
    }
}

/** @param {any} context */
async function followService(context) {
    const save = begin(context.location.directory, false);
    for await (const event of context.event.subscribe()) if (quietly(() => hearVersion2(event))) save();
}

/** @param {any} context */
async function followTerminal(context) {
    const save = begin(context.location?.directory ?? process.cwd(), true);
    const look = () => {
        const route = context.ui.router.current();
        const session = route.type === 'session' ? context.data.session.root(route.sessionID) : '';
        if (session === views.at(-1)?.session) return;
        noteInFront(session);
        save();
    };
    // opencode lends its plugins the library that it draws with, which calls this again at each change of view.
    // @ts-expect-error: it exists only inside opencode
    const solid = await import('solid-js');
    solid.createRoot(() => solid.createEffect(() => quietly(look)));
}

export default {
    id: 'claude-code-status',

    /** @param {{directory: string}} context */
    server: async ({directory}) => {
        const save = quietly(() => begin(directory, false));
        return {
            /** @param {{event: {type: string, properties: any}}} message */
            event: async message => {
                if (quietly(() => hearVersion1(message.event, directory))) save?.();
            },
        };
    },

    /** @param {any} context */
    setup: context => {
        // opencode 1 calls this too, with neither.
        if (context?.ui) followTerminal(context).catch(() => {});
        else if (context?.event) followService(context).catch(() => {});
    },
};
