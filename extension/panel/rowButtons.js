// The marks of the selected row. Tab and Right do not reach a button inside a menu item, so each has a key of its own.
import Clutter from 'gi://Clutter';
import St from 'gi://St';

import {gettext as _} from 'resource:///org/gnome/shell/extensions/extension.js';

import {HOUR_SECONDS, USUAL_SECONDS, secondsUntilMorning} from '../snoozes.js';

/** @typedef {import('../board.js').Session} Session */
/**
 * @typedef {object} Offer
 * @property {string} can - the mark, as the helper names it
 * @property {string} key - its name in lower case
 * @property {() => void} act
 * @property {string} [text] - one without any has no button
 * @property {string} [spoken] - with a place for the session's name
 */

/**
 * Returns the marks that apply to a session.
 *
 * @param {Session} session
 * @param {import('./row.js').Actions} actions
 * @returns {Offer[]}
 */
export function offersFor(session, actions) {
    const toggleSeen = () => actions.toggleSeen(session);
    const toggleDismissed = () => actions.toggleDismissed(session);
    const snooze = (/** @type {number} */ seconds) => () => actions.snooze(session, seconds);
    const untilMorning = () => actions.snooze(session, secondsUntilMorning());
    const all = [
        {can: 'mark_seen', key: 's', act: toggleSeen, text: _('Seen'), spoken: _('Mark %s as seen')},
        {can: 'mark_unseen', key: 's', act: toggleSeen, text: _('Unseen'), spoken: _('Mark %s as unseen')},
        {can: 'wake', key: 'z', act: snooze(0), text: _('Wake'), spoken: _('End the snooze of %s')},
        {can: 'snooze', key: 'z', act: snooze(USUAL_SECONDS), text: _('Snooze'), spoken: _('Snooze %s')},
        // The longer snoozes have buttons once a session is snoozed. More at first would reach the middle of the row.
        {can: 'snooze', key: 'h', act: snooze(HOUR_SECONDS)},
        {can: 'snooze', key: 't', act: untilMorning},
        {can: 'wake', key: 'h', act: snooze(HOUR_SECONDS), text: _('1 h'), spoken: _('Snooze %s for an hour')},
        {can: 'wake', key: 't', act: untilMorning, text: _('Tomorrow'), spoken: _('Snooze %s until tomorrow')},
        {can: 'dismiss', key: 'delete', act: toggleDismissed},
        {can: 'bring_back', key: 'delete', act: toggleDismissed},
    ];
    return all.filter(({can}) => session.can?.includes(can));
}

/**
 * @param {Offer[]} offers
 * @param {Clutter.Event} event
 */
export function offerOnKey(offers, event) {
    const symbol = event.get_key_symbol();
    const isDelete = [Clutter.KEY_Delete, Clutter.KEY_KP_Delete].includes(symbol);
    const pressed = isDelete ? 'delete' : String.fromCharCode(Clutter.keysym_to_unicode(symbol)).toLowerCase();
    return offers.find(({key}) => key === pressed);
}

export class RowButtons {
    actor = new St.BoxLayout();
    /** @type {Offer[]} */
    _offers = [];

    /**
     * A button is made when it is first needed, since most rows are never selected.
     *
     * @param {Offer[]} offers
     * @param {string} name - the session's
     */
    show(offers, name) {
        this._offers = offers.filter(({text}) => text);
        while (this.actor.get_n_children() < this._offers.length) this._addButton();
        for (const [index, button] of this.actor.get_children().entries()) {
            const {text, key, spoken} = this._offers[index] ?? {};
            button.visible = Boolean(text);
            if (text)
                Object.assign(button, {label: `${text} (${key.toUpperCase()})`, accessible_name: spoken?.format(name)});
        }
    }

    _addButton() {
        const index = this.actor.get_n_children();
        const button = new St.Button({style_class: 'claude-status-mark', y_align: Clutter.ActorAlign.CENTER});
        button.connectObject('clicked', () => this._offers[index]?.act(), this.actor);
        this.actor.add_child(button);
    }
}
