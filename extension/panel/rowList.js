// The menu's rows. They are put in order when it opens, and stay in place until it next does.
import Clutter from 'gi://Clutter';
import St from 'gi://St';

import {gettext as _} from 'resource:///org/gnome/shell/extensions/extension.js';
import {ensureActorVisibleInScrollView} from 'resource:///org/gnome/shell/misc/animationUtils.js';
import * as PopupMenu from 'resource:///org/gnome/shell/ui/popupMenu.js';

import {Row} from './row.js';

/** @typedef {import('../board.js').Session} Session */

/** Each row costs the Shell time when the menu opens, so further ones come only when asked for. */
const PAGE = 20;

export class RowList {
    section = new PopupMenu.PopupMenuSection();
    _scroll = new St.ScrollView({child: this.section.box, hscrollbar_policy: St.PolicyType.NEVER});
    /** @type {Row[]} Those in use come first. The others are kept for the next time. */
    _rows = [];
    /** @type {string[]} The key of each row in use. */
    _keys = [];
    _limit = PAGE;

    /**
     * @param {import('./indicator.js').Parts} parts
     * @param {import('./row.js').Actions} actions
     */
    constructor(parts, actions) {
        this._parts = parts;
        this._actions = actions;
        // As the section's own actor. Added as a plain child, its rows would not close the menu.
        Object.assign(this.section, {actor: Object.assign(this._scroll, {_delegate: this.section})});
    }

    get isEmpty() {
        return this._keys.length === 0;
    }

    clear() {
        this._keys = [];
        this._limit = PAGE;
        this._rows.splice(PAGE).forEach(row => row.destroy());
        this._rows.forEach(row => row.collapse());
        this._scroll.vadjustment.value = 0;
    }

    /** @param {string} [key] */
    select(key = '') {
        this._rows[this._keys.indexOf(key)]?.grab_key_focus();
    }

    showMore() {
        const first = this._keys.length;
        this._limit = first + PAGE;
        this.sync();
        this._rows[first]?.grab_key_focus();
    }

    /**
     * A new session goes to the end, and one that has ended leaves its row behind.
     *
     * @returns {Session[]} those on show
     */
    sync() {
        const {helper, settings} = this._parts;
        const sessions = new Map(helper.board.sessions.map(session => [session.key, session]));
        this._keys = [...new Set([...this._keys, ...sessions.keys()])].slice(0, this._limit);
        const hideDetails = settings.get_boolean('hide-details');
        const namesAgents = new Set([...sessions.values()].map(({agent}) => agent)).size > 1;
        const shown = [];
        for (const [index, key] of this._keys.entries()) {
            const row = this._rows[index] ?? this._addRow();
            const session = sessions.get(key);
            if (session) {
                row.update(session, hideDetails, namesAgents);
                shown.push(session);
            } else {
                row.retire(helper.status === 'running' ? _('Ended') : _('State unknown'));
            }
        }
        this._rows.forEach((row, index) => (row.visible = index < this._keys.length));
        this._scroll.visible = !this.isEmpty;
        return shown;
    }

    /**
     * @param {Clutter.Event} event
     * @returns {boolean} whether the key was one of ours
     */
    handleKey(event) {
        const rows = this._rows.slice(0, this._keys.length);
        const symbol = event.get_key_symbol();
        const digit = Number.parseInt(String.fromCharCode(Clutter.keysym_to_unicode(symbol)));
        if ([Clutter.KEY_Home, Clutter.KEY_KP_Home].includes(symbol)) rows.at(0)?.grab_key_focus();
        else if ([Clutter.KEY_End, Clutter.KEY_KP_End].includes(symbol)) rows.at(-1)?.grab_key_focus();
        else if (digit > 0) rows[digit - 1]?.activate(event);
        else return false;
        return true;
    }

    _addRow() {
        const row = new Row(this._parts.icons, this._actions, this._rows.length + 1);
        row.connectObject('key-focus-in', () => this._selected(row), row);
        this.section.addMenuItem(row);
        this._rows.push(row);
        return row;
    }

    /** @param {Row} row */
    _selected(row) {
        // A row above the pointer keeps its height, or the one under the pointer would move away.
        const others = row.hover ? this._rows.slice(this._rows.indexOf(row) + 1) : this._rows;
        others.forEach(other => other === row || other.collapse());
        if (!row.hover && row.has_allocation()) ensureActorVisibleInScrollView(this._scroll, row);
        row.expand();
    }
}
