// The menu's short section of sessions that were cut off. A click on one reopens it.
import Clutter from 'gi://Clutter';
import St from 'gi://St';

import {gettext as _, ngettext} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as PopupMenu from 'resource:///org/gnome/shell/ui/popupMenu.js';

import {calls} from '../board.js';
import {column, dimmed, label} from './labels.js';
import * as words from './words.js';

/** @typedef {import('../board.js').CutOff} CutOff */

const MAX_ROWS = 5;

export class CutOffList {
    _heading = new PopupMenu.PopupSeparatorMenuItem(_('Cut Off'));
    _section = new PopupMenu.PopupMenuSection();
    _shown = '';
    _first = 0;

    /**
     * @param {PopupMenu.PopupMenu} popup
     * @param {import('./indicator.js').Parts} parts
     */
    constructor(popup, parts) {
        this._parts = parts;
        popup.addMenuItem(this._heading);
        popup.addMenuItem(this._section);
    }

    /** Turns to the first page on which an entry calls. */
    clear() {
        const calling = Math.max(0, this._parts.helper.board.cutOff.findIndex(calls));
        this._first = calling - (calling % MAX_ROWS);
    }

    /** Call it only while the menu is open. The user then has a page in front of them, which ends the calls on it. */
    sync() {
        const {helper, settings} = this._parts;
        const entries = helper.board.cutOff;
        if (this._first >= entries.length) this._first = 0;
        const page = entries.slice(this._first, this._first + MAX_ROWS);
        const calling = page.filter(calls).map(({key}) => key);
        if (calling.length > 0) helper.call('ShellAcknowledge', calling);

        this._heading.visible = entries.length > 0;
        const hideDetails = settings.get_boolean('hide-details');
        const shown = JSON.stringify([entries.map(({key, name}) => key + name), hideDetails, this._first]);
        if (this._shown === shown) return;
        this._shown = shown;
        this._section.removeAll();
        page.forEach(entry => this._addRow(entry, hideDetails));
        const plain = entries.filter(entry => !entry.obstacle && !entry.may_start_work);
        if (page.length < entries.length) this._addPager(entries.length - page.length);
        if (plain.length > 1) this._section.addAction(_('Reopen All'), () => this._reopen(plain, hideDetails));
    }

    /** @param {number} count - of the entries on other pages */
    _addPager(count) {
        const item = new PopupMenu.PopupMenuItem(ngettext('Show %d Other', 'Show %d Others', count).format(count));
        // This takes the place of the usual one, which would close the menu.
        item.activate = () => {
            // The menu closes if the item that has the keyboard is destroyed.
            this._section.actor.grab_key_focus();
            this._first += MAX_ROWS;
            this.sync();
            this._section.firstMenuItem?.actor.grab_key_focus();
        };
        this._section.addMenuItem(item);
    }

    /**
     * @param {CutOff} entry
     * @param {boolean} hideDetails
     */
    _addRow(entry, hideDetails) {
        const name = words.name(entry, hideDetails);
        const [heading, had] = [label(''), label('claude-status-small')];
        heading.text = name;
        had.set({text: words.cutOff(entry), opacity: dimmed()});
        const forget = () => this._parts.helper.call('Dismiss', [entry.key], false);
        const dismiss = new St.Button({
            style_class: 'claude-status-row-button',
            icon_name: 'window-close-symbolic',
            accessible_name: _('Dismiss %s').format(name),
            y_align: Clutter.ActorAlign.CENTER,
        });
        dismiss.connect('clicked', forget);

        const item = new PopupMenu.PopupBaseMenuItem({style_class: 'claude-status-row'});
        // This keeps the icon in line with those of the rows that have a digit.
        item.add_child(label('claude-status-small claude-status-digit'));
        item.add_child(new St.Icon({style_class: 'popup-menu-icon', gicon: this._parts.icons.for('cut-off')}));
        item.add_child(column('', heading, had));
        item.add_child(dismiss);
        item.accessible_name = `${_('Reopen %s').format(name)}. ${had.text}`;
        item.connect('activate', () => this._reopen([entry], hideDetails));
        item.connect('key-press-event', (_item, /** @type {Clutter.Event} */ event) => {
            if (event.get_key_symbol() !== Clutter.KEY_Delete) return Clutter.EVENT_PROPAGATE;
            forget();
            return Clutter.EVENT_STOP;
        });
        this._section.addMenuItem(item);
    }

    /**
     * It goes one at a time, and stops after a failure.
     *
     * @param {CutOff[]} entries
     * @param {boolean} hideDetails
     */
    async _reopen(entries, hideDetails) {
        for (const entry of entries) {
            const failure = await this._parts.helper.reopen(entry.key);
            if (!failure) continue;
            this._parts.jumps.toast.show(_('%s was not reopened: %s').format(words.name(entry, hideDetails), failure));
            return;
        }
    }
}
