// The menu's contents. They are put in order when it opens, and stay in place until it next does.
import GLib from 'gi://GLib';
import St from 'gi://St';

import {gettext as _, ngettext} from 'resource:///org/gnome/shell/extensions/extension.js';
import {ensureActorVisibleInScrollView} from 'resource:///org/gnome/shell/misc/animationUtils.js';
import * as PopupMenu from 'resource:///org/gnome/shell/ui/popupMenu.js';

import {BulkItem} from './bulkItem.js';
import {Notices} from './notices.js';
import {Row} from './row.js';
import {hasFailed, hasFinished} from './words.js';

export class SessionMenu {
    /** @type {Map<string, Row>} */
    _rows = new Map();
    _section = new PopupMenu.PopupMenuSection();
    _separator = new PopupMenu.PopupSeparatorMenuItem();
    _scroll = new St.ScrollView({child: this._section.box, hscrollbar_policy: St.PolicyType.NEVER});

    /**
     * @param {PopupMenu.PopupMenu} popup
     * @param {import('./indicator.js').Parts} parts
     */
    constructor(popup, parts) {
        this._parts = parts;
        popup.box.add_style_class_name('claude-status-menu');
        // As the section's own actor. Added as a plain child, its rows would not close the menu.
        Object.assign(this._section, {actor: Object.assign(this._scroll, {_delegate: this._section})});
        popup.addMenuItem(this._section);
        this._notices = new Notices(popup);
        popup.addMenuItem(this._separator);

        const dismiss = this._dismiss.bind(this);
        this._bulkItems = [
            new BulkItem(
                hasFinished,
                n => ngettext('Dismiss %d Finished Session', 'Dismiss %d Finished Sessions', n),
                dismiss,
            ),
            new BulkItem(
                hasFailed,
                n => ngettext('Dismiss %d Failed Session', 'Dismiss %d Failed Sessions', n),
                dismiss,
            ),
        ];
        this._bulkItems.forEach(item => popup.addMenuItem(item));
        popup.addAction(_('Settings'), () => parts.openSettings());
    }

    clear() {
        this._section.removeAll();
        this._rows.clear();
        this._scroll.vadjustment.value = 0;
        this._bulkItems.forEach(item => item.clear());
    }

    /**
     * A new session goes to the end, and one that has ended leaves its row behind.
     *
     * @returns {import('../helper.js').Session[]} those on show
     */
    sync() {
        const {helper, settings} = this._parts;
        const {sessions} = helper;
        const gone = new Map(this._rows);
        for (const session of sessions) {
            gone.delete(session.key);
            (this._rows.get(session.key) ?? this._addRow(session.key)).update(
                session,
                settings.get_boolean('hide-details'),
            );
        }
        gone.forEach(row => row.retire(helper.status === 'running' ? _('Ended') : _('State unknown')));
        this._scroll.visible = this._rows.size > 0;
        this._notices.sync(helper, this._rows.size === 0);
        // The menu hides a separator with nothing above it, and looks before the rows are there.
        this._separator.show();
        this._bulkItems.forEach(item => item.sync(sessions));
        return sessions;
    }

    /** @param {string} key */
    _addRow(key) {
        const row = new Row(this._parts.icons, undo => this._dismiss([key], undo));
        row.connectObject(
            'activate',
            () => this._parts.jumps.to(key),
            'key-focus-in',
            () => row.hover || !row.has_allocation() || ensureActorVisibleInScrollView(this._scroll, row),
            row,
        );
        this._section.addMenuItem(row);
        this._rows.set(key, row);
        return row;
    }

    /**
     * @param {string[]} keys
     * @param {boolean} undo
     */
    async _dismiss(keys, undo) {
        if (!(await this._parts.helper.call('Dismiss', new GLib.Variant('(asb)', [keys, undo]))))
            this._parts.jumps.toast.show(_('That could not be saved. Is the disk full?'));
    }
}
