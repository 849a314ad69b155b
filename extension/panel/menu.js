// The menu's contents: the rows, what is wrong, and the commands below them.
import {gettext as _, ngettext} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as PopupMenu from 'resource:///org/gnome/shell/ui/popupMenu.js';

import {BulkItem} from './bulkItem.js';
import {CutOffList} from './cutOffList.js';
import {Notices} from './notices.js';
import {RowList} from './rowList.js';

export class SessionMenu {
    _more = new PopupMenu.PopupMenuItem('');
    _separator = new PopupMenu.PopupSeparatorMenuItem();

    /**
     * @param {PopupMenu.PopupMenu} popup
     * @param {import('./indicator.js').Parts} parts
     */
    constructor(popup, parts) {
        this._parts = parts;
        this._list = new RowList(parts, {
            jump: ({key}) => parts.jumps.to(key),
            toggleDismissed: ({key, reason}) => this._save('Dismiss', [key], reason === 'dismissed'),
            toggleSeen: ({key, episode, seen}) => this._save('Seen', [[key, episode]], seen),
            snooze: ({key, episode}, seconds) => this._save('Snooze', [[key, episode]], seconds),
        });
        popup.box.add_style_class_name('claude-status-menu');
        popup.actor.connectObject(
            'key-press-event',
            (/** @type {unknown} */ _actor, /** @type {import('gi://Clutter').default.Event} */ event) =>
                this._list.handleKey(event),
            popup.actor,
        );
        popup.addMenuItem(this._list.section);
        // In place of the usual handler, which would close the menu.
        this._more.activate = () => {
            this._list.showMore();
            this.sync();
        };
        popup.addMenuItem(this._more);
        this._cutOff = new CutOffList(popup, parts);
        this._notices = new Notices(popup);
        popup.addMenuItem(this._separator);

        this._allSeen = new BulkItem((episodes, undo) => this._save('Seen', episodes, undo));
        popup.addMenuItem(this._allSeen);
        popup.addAction(_('Settings'), () => parts.openSettings());
    }

    clear() {
        this._list.clear();
        this._cutOff.clear();
        this._allSeen.clear();
    }

    selectHeadline() {
        this._list.select(this._parts.helper.board.headline?.session.key);
    }

    /** @returns {import('../board.js').Session[]} those on show */
    sync() {
        const {sessions} = this._parts.helper.board;
        const shown = this._list.sync();
        const left = sessions.length - shown.length;
        this._more.visible = left > 0;
        this._more.label.text = ngettext('%d More Session…', '%d More Sessions…', left).format(left);
        this._cutOff.sync();
        this._notices.sync(this._parts, this._list.isEmpty && this._parts.helper.board.cutOff.length === 0);
        // The menu hides a separator with nothing above it, and looks before the rows are there.
        this._separator.show();
        this._allSeen.sync(sessions);
        return shown;
    }

    /**
     * @param {string} method
     * @param {unknown[]} values
     */
    async _save(method, ...values) {
        const reply = await this._parts.helper.call(method, ...values);
        if (!reply) this._parts.jumps.toast.show(_('That could not be saved. Is the disk full?'));
    }
}
