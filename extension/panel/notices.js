// What the menu says when there is no session, or the set-up is broken.
import St from 'gi://St';

import {gettext as _} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as PopupMenu from 'resource:///org/gnome/shell/ui/popupMenu.js';

import {column, dimmed, paragraph} from './labels.js';
import {clockTime, lastHeard} from './words.js';

/** @typedef {{heading: string, lines: string[], command?: string, machine?: string, had?: string}} Notice */

export class Notices {
    _section = new PopupMenu.PopupMenuSection();
    _separator = new PopupMenu.PopupSeparatorMenuItem();
    _shown = '';

    /** @param {PopupMenu.PopupMenu} popup */
    constructor(popup) {
        popup.addMenuItem(this._separator);
        popup.addMenuItem(this._section);
    }

    /**
     * @param {import('./indicator.js').Parts} parts
     * @param {boolean} empty
     */
    sync(parts, empty) {
        const notices = noticesFor(parts, empty);
        // The menu hides it when it opens, because the rows above are not there yet.
        this._separator.visible = !empty && notices.length > 0;
        if (this._shown === JSON.stringify(notices)) return;
        this._shown = JSON.stringify(notices);
        this._section.removeAll();
        notices.forEach(notice => this._add(notice, parts.helper));
    }

    /**
     * @param {Notice} notice
     * @param {import('../helper.js').Helper} helper
     */
    _add({heading, lines, command, machine, had}, helper) {
        const paragraphs = lines.map(text => paragraph('claude-status-small', text));
        paragraphs.forEach(actor => actor.set({opacity: dimmed()}));
        const item = new PopupMenu.PopupBaseMenuItem({
            activate: false,
            hover: false,
            style_class: 'claude-status-inert',
        });
        item.add_child(
            column('claude-status-notice', paragraph('claude-status-notice-heading', heading), ...paragraphs),
        );
        item.accessible_name = [heading, ...lines].join('. ');
        this._section.addMenuItem(item);
        if (machine) this._section.addAction(_('Connect Again'), () => helper.call('Reconnect', machine));
        if (had)
            this._section.addAction(_('Dismiss %s').format(machine), () => helper.call('Dismiss', [machine], false));
        if (command)
            this._section.addAction(_('Copy the Command'), () =>
                St.Clipboard.get_default().set_text(St.ClipboardType.CLIPBOARD, command),
            );
    }
}

/**
 * @param {import('./indicator.js').Parts} parts
 * @param {boolean} empty
 * @returns {Notice[]}
 */
function noticesFor({helper, settings}, empty) {
    const {status, problems} = helper;
    if (status === 'silent') {
        const command = 'systemctl --user restart claude-code-status';
        const lines = [_('Until it does, nothing is known about your sessions.'), _('Run: %s').format(command)];
        return [{heading: _('The helper does not answer'), lines, command}];
    }
    if (status === 'starting') return [{heading: _('Starting…'), lines: []}];
    if (status === 'missing') {
        const command = 'claude-code-status install';
        const lines = [_('Without it, nothing is known about your sessions.'), _('Run: %s').format(command)];
        return [{heading: _('The helper is not running'), lines, command}];
    }
    if (problems.length > 0) return problems.map(noticeOf);
    if (!empty) return [];
    const lines = [_('Run “claude” in a terminal, and it shows up here.')];
    const [shortcut] = settings.get_strv('jump-shortcut');
    if (shortcut) lines.push(_('%s then takes you to the session that needs you.').format(spelled(shortcut)));
    return [{heading: _('No Claude Code session'), lines}];
}

/**
 * @param {import('../helper.js').Problem} problem
 * @returns {Notice}
 */
function noticeOf(problem) {
    const {message, fix = '', command, machine, cause = '', since} = problem;
    if (problem.code === 'machine-crowded') return {heading: _('Not every session is listed'), lines: [message]};
    if (!machine || !since) return {heading: _('The set-up needs mending'), lines: [message, fix], command};
    const had = lastHeard(problem);
    const heading = _('%s is out of reach since %s').format(machine, clockTime(since));
    return {heading, lines: [...(had ? [_('It had %s.').format(had)] : []), cause, fix], machine, had};
}

/** @param {string} accelerator - such as `<Super>j`, which is spelled `Super+J` */
function spelled(accelerator) {
    const keys = accelerator.split(/[<>]/).filter(Boolean);
    return keys.map(key => key[0].toUpperCase() + key.slice(1)).join('+');
}
