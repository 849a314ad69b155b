// A session in the user's language.
import Clutter from 'gi://Clutter';
import Gio from 'gi://Gio';
import GLib from 'gi://GLib';

import {gettext as _, ngettext} from 'resource:///org/gnome/shell/extensions/extension.js';

/** @typedef {import('../board.js').Session} Session */

export const MINUTE_MS = 60 * 1000;

/**
 * @param {{name: string, label?: string, discreet_name: string}} session
 * @param {boolean} hideDetails
 */
export const name = (session, hideDetails) => (hideDetails ? session.discreet_name : (session.label ?? session.name));

/**
 * Returns what follows a session's name: its project and its title, unless the name shows them.
 *
 * @param {Session} session
 */
export function context(session) {
    const shown = name(session, false);
    const parts = [shown !== session.name && session.project, session.title];
    return parts.filter(part => part && !shown.includes(part)).join(' · ');
}

/**
 * Keeps a session's text from reordering the words around it, where their directions differ.
 *
 * @param {string} text
 */
function isolated(text) {
    const mixed = Clutter.get_default_text_direction() === Clutter.TextDirection.RTL || /[\u0590-\u08ff]/.test(text);
    return mixed ? `\u2068${text}\u2069` : text;
}

/** @param {string} since */
export function age(since) {
    const total = Math.max(0, Math.floor((Date.now() - Date.parse(since)) / MINUTE_MS));
    const [days, hours, minutes] = [Math.floor(total / 1440), Math.floor(total / 60) % 24, total % 60];
    const parts = [
        days && ngettext('%d d', '%d d', days).format(days),
        hours && ngettext('%d h', '%d h', hours).format(hours),
        !days && minutes && ngettext('%d min', '%d min', minutes).format(minutes),
    ];
    return parts.filter(Boolean).join(' ') || _('now');
}

/** @param {Session} session */
function stateName(session) {
    if (session.icon === 'failed') return _('Failed');
    if (session.reason === 'stalled') return _('Stalled');
    return {blocked: _('Blocked'), waiting: _('Waiting'), busy: _('Busy'), idle: _('Idle')}[session.state];
}

/**
 * What the session wants, or is doing.
 *
 * @param {Session} session
 * @param {boolean} hideDetails
 * @returns {string}
 */
export function wanted(session, hideDetails) {
    const text = need(session, hideDetails);
    // Translators: a time, then what the session wants.
    return session.snoozed_until ? _('Snoozed until %s · %s').format(clockTime(session.snoozed_until), text) : text;
}

/**
 * @param {Session} session
 * @param {boolean} hideDetails
 * @returns {string}
 */
function need(session, hideDetails) {
    const detail = hideDetails || !session.detail ? '' : isolated(withinProject(session));
    switch (session.reason) {
        case 'permission':
            return detail ? permission(session, detail) : _('Needs permission');
        case 'question':
            return detail ? _('Asks: %s').format(detail) : _('Has a question');
        case 'plan':
            return _('Has a plan for you to approve');
        case 'dialog':
            return detail || _('Stopped at a dialog');
        case 'rate_limit':
            return session.resets_at ? usageLimit(session.resets_at) : detail || _('Usage limit reached');
        case 'auth':
            return detail || _('Needs you to log in');
        case 'error':
            return detail || _('Failed with an error');
        case 'finished':
            if (detail) return _('Finished: %s').format(detail);
            return session.background_shell ? _('Finished, with a shell still running') : _('Finished');
        case 'interrupted':
            return session.background_shell ? _('Interrupted, with a shell still running') : _('Interrupted');
        case 'suspended':
            return _('Suspended');
        case 'compacting':
            return _('Compacting');
        case 'subagents':
            return _('Sub-agents are working');
        case 'retrying':
            return detail ? _('Retrying: %s').format(detail) : _('Retrying');
        case 'stalled':
            return _('No activity for %s').format(age(session.quiet_since ?? session.age_from));
        case 'scheduled':
            return _('Will continue on its schedule');
        case 'dismissed':
            return isAtPrompt(session) ? _('Dismissed, and still at a prompt') : _('Dismissed');
        case 'expired':
            return _('Left for a long time');
        case 'unknown':
            return _('State unknown');
        default:
            return session.state === 'busy' ? _('Working') : stateName(session);
    }
}

/** @param {Session} session */
function isAtPrompt({former_reason: reason = ''}) {
    return ['permission', 'question', 'plan', 'dialog'].includes(reason);
}

/**
 * A file's path without the part that every file of the session shares.
 *
 * @param {Session} session
 */
function withinProject({tool_kind: kind, detail = '', cwd}) {
    const isFile = kind === 'read' || kind === 'edit';
    return isFile && detail.startsWith(`${cwd}/`) ? detail.slice(cwd.length + 1) : detail;
}

/**
 * @param {Session} session
 * @param {string} detail
 */
function permission({tool = '', tool_kind: kind, detail: subject}, detail) {
    if (kind === 'run') return _('Wants to run: %s').format(detail);
    if (kind === 'edit') return _('Wants to edit: %s').format(detail);
    if (kind === 'read') return _('Wants to read: %s').format(detail);
    if (!tool) return _('Needs permission: %s').format(detail);
    // Translators: a tool's name, then what it is used on.
    return tool !== subject ? _('Wants to use %s: %s').format(tool, detail) : _('Wants to use %s').format(detail);
}

/** @param {string} timestamp */
export function clockTime(timestamp) {
    const time = Date.parse(timestamp);
    const isNear = Math.abs(time - Date.now()) < 20 * 60 * MINUTE_MS;
    const clock = new Gio.Settings({schema_id: 'org.gnome.desktop.interface'}).get_string('clock-format');
    // Translators: these are strftime formats, for a time within a day and for one further off.
    const [near, far] = clock === '12h' ? [_('%-l:%M %p'), _('%a %-l:%M %p')] : [_('%H:%M'), _('%a %H:%M')];
    return GLib.DateTime.new_from_unix_local(Math.floor(time / 1000)).format(isNear ? near : far);
}

/** @param {string} resetsAt */
function usageLimit(resetsAt) {
    return _('Usage limit reached, resets %s').format(clockTime(resetsAt));
}

/**
 * Where the session is, or nothing.
 *
 * @param {Session} session
 * @param {boolean} hideDetails
 */
export function place({host = '', tab, detached, machine, place_helps: helps}, hideDetails) {
    if (helps === false) return '';
    let text = {background: _('background session'), container: _('container'), ssh: _('SSH')}[host] ?? host;
    if (tab && !hideDetails)
        text = (host === 'tmux' ? _('%s window “%s”') : _('%s tab “%s”')).format(host, isolated(tab));
    if (machine) text = text && host !== 'ssh' ? `${isolated(machine)}: ${text}` : isolated(machine);
    return detached ? _('%s, no terminal attached').format(text) : text;
}

/**
 * For a screen reader.
 *
 * @param {Session} session
 * @param {boolean} hideDetails
 */
export function spoken(session, hideDetails) {
    // Translators: a state, a session's name and its age, as in "Waiting: web, 5 min".
    return _('%s: %s, %s').format(stateName(session), name(session, hideDetails), age(session.age_from));
}

/** @param {Session} session */
export function agent(session) {
    if (session.agent === 'claude-code') return 'Claude Code';
    return session.agent === 'codex' ? 'Codex' : isolated(session.agent);
}

/**
 * What a machine had when it was last heard.
 *
 * @param {{wanting?: number, busy?: number}} outage
 */
export function lastHeard({wanting = 0, busy = 0}) {
    const parts = [
        wanting && ngettext('%d session waiting for you', '%d sessions waiting for you', wanting).format(wanting),
        busy && ngettext('%d session at work', '%d sessions at work', busy).format(busy),
    ];
    return parts.filter(Boolean).join(', ');
}

/** @param {import('../helper.js').Outage} outage */
export function missed(outage) {
    // Translators: a machine's name, then such as "1 session at work".
    return _('%s is out of reach, and had %s').format(isolated(outage.machine), lastHeard(outage));
}

/**
 * What was open when a session was cut off, and what the user must know before they reopen it.
 *
 * @param {import('../board.js').CutOff} entry
 */
export function cutOff(entry) {
    const {was_open: wasOpen, state, reason = '', obstacle, may_start_work: mayWork} = entry;
    const ended = entry.may_have_ended_later ? _('ended after %s') : _('ended %s');
    let had = _('Had an unread reply');
    if (!wasOpen) had = _('Had nothing open');
    else if (state === 'busy') had = _('Was at work');
    else if (['rate_limit', 'auth', 'error'].includes(reason)) had = _('Had failed');
    else if (state === 'blocked') had = _('Was waiting for your answer');
    const caution = obstacle ?? (mayWork && _('it may start working by itself'));
    return [had, ended.format(clockTime(entry.ended_at)), caution].filter(Boolean).join(' · ');
}
