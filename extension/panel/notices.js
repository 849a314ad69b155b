// What the menu says when there is no session, or the set-up is broken.
import St from 'gi://St';

import {gettext as _} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as PopupMenu from 'resource:///org/gnome/shell/ui/popupMenu.js';

import {column, dimmed, paragraph} from './labels.js';

/** @typedef {{heading: string, lines: string[], command?: string}} Notice */

export class Notices {
    _section = new PopupMenu.PopupMenuSection();
    _shown = '';

    /** @param {PopupMenu.PopupMenu} popup */
    constructor(popup) {
        popup.addMenuItem(this._section);
    }

    /**
     * @param {import('../helper.js').Helper} helper
     * @param {boolean} empty
     */
    sync(helper, empty) {
        const notices = noticesFor(helper, empty);
        if (this._shown === JSON.stringify(notices)) return;
        this._shown = JSON.stringify(notices);
        this._section.removeAll();
        if (!empty && notices.length > 0) this._section.addMenuItem(new PopupMenu.PopupSeparatorMenuItem());
        notices.forEach(notice => this._add(notice));
    }

    /** @param {Notice} notice */
    _add({heading, lines, command}) {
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
        if (command)
            this._section.addAction(_('Copy the Command'), () =>
                St.Clipboard.get_default().set_text(St.ClipboardType.CLIPBOARD, command),
            );
    }
}

/**
 * @param {import('../helper.js').Helper} helper
 * @param {boolean} empty
 * @returns {Notice[]}
 */
function noticesFor({status, problems}, empty) {
    if (status === 'starting') return [{heading: _('Starting…'), lines: []}];
    if (status === 'missing') {
        const command = 'claude-code-status install';
        const lines = [_('Without it, nothing is known about your sessions.'), _('Run: %s').format(command)];
        return [{heading: _('The helper is not running'), lines, command}];
    }
    if (problems.length > 0)
        return problems.map(({message, fix = '', command}) => ({
            heading: _('The set-up needs mending'),
            lines: [message, fix],
            command,
        }));
    return empty
        ? [{heading: _('No Claude Code session'), lines: [_('Run “claude” in a terminal, and it shows up here.')]}]
        : [];
}
