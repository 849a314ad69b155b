// One session in the menu. It has two lines until it is selected, so that a change never moves the rows below.
import Clutter from 'gi://Clutter';
import GObject from 'gi://GObject';
import Pango from 'gi://Pango';
import St from 'gi://St';

import {gettext as _} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as PopupMenu from 'resource:///org/gnome/shell/ui/popupMenu.js';

import {column, dimmed, label, line, paragraph} from './labels.js';
import * as words from './words.js';

/** @typedef {import('../board.js').Session} Session */
/** @typedef {Record<'jump' | 'toggleDismissed' | 'toggleSeen' | 'toggleSnoozed', (session: Session) => void>} Actions */

/** Tab and Right do not reach a button inside a menu item, so each has keys of its own. */
const DISMISS_KEYS = [Clutter.KEY_Delete, Clutter.KEY_KP_Delete];
const SEEN_KEYS = [Clutter.KEY_s, Clutter.KEY_S];
const SNOOZE_KEYS = [Clutter.KEY_z, Clutter.KEY_Z];
const INERT_OPACITY = 130;

export class Row extends PopupMenu.PopupBaseMenuItem {
    static {
        GObject.registerClass(this);
    }

    /**
     * @param {import('./icons.js').Icons} icons
     * @param {Actions} actions
     */
    constructor(icons, actions) {
        super({style_class: 'claude-status-row'});
        this._icons = icons;
        this._actions = actions;
        /** @type {Session | null} */
        this._session = null;
        /** What else its look depends on. */
        this._circumstances = '';

        this._icon = new St.Icon({style_class: 'popup-menu-icon', y_align: Clutter.ActorAlign.CENTER});
        this._name = label('claude-status-row-name', Pango.EllipsizeMode.MIDDLE);
        this._title = label('');
        this._age = label('claude-status-small claude-status-figure', Pango.EllipsizeMode.NONE);
        // The end of a command is as telling as its start.
        this._wanted = label('claude-status-small', Pango.EllipsizeMode.MIDDLE);
        this._place = label('claude-status-small claude-status-row-place');
        this._place.set({x_expand: true, x_align: Clutter.ActorAlign.FILL});
        this._title.x_expand = true;
        this._brief = line('', this._wanted, this._place);
        this._whole = paragraph('claude-status-small', '');
        this._whole.hide();
        const heading = line('claude-status-row-heading', this._name, this._title, this._age);
        this._text = column('', heading, this._brief, this._whole);
        this._seenButton = this._button(actions.toggleSeen, SEEN_KEYS);
        this._snoozeButton = this._button(actions.toggleSnoozed, SNOOZE_KEYS);
        this._dismissButton = this._button(actions.toggleDismissed, DISMISS_KEYS);
        const buttons = line('', this._seenButton, this._snoozeButton, this._dismissButton);
        buttons.x_expand = false;
        [this._icon, this._text, buttons].forEach(child => this.add_child(child));
        this.connectObject('notify::active', () => this._syncButtons(), this);
    }

    /**
     * A row that leads nowhere stays in the keyboard's path, since it can still be read and dismissed.
     *
     * @param {Clutter.Event} event
     */
    activate(event) {
        const session = this._session;
        if (!session?.reachable) return;
        super.activate(event);
        this._actions.jump(session);
    }

    /** Shows all of a second line that does not fit. */
    expand() {
        // In a menu that has only just opened, this lays the row out. Until then nothing is cut.
        this._wanted.get_allocation_box();
        if (!this._brief.visible || !this._wanted.clutter_text.get_layout().is_ellipsized()) return;
        this._whole.set({text: this._wholeText(), visible: true});
        this._brief.hide();
    }

    collapse() {
        this._whole.hide();
        this._brief.show();
    }

    /**
     * @param {Session} session
     * @param {boolean} hideDetails
     * @param {boolean} namesAgent - where the sessions are of more than one agent
     */
    update(session, hideDetails, namesAgent) {
        const age = words.age(session.age_from);
        const wanted = words.wanted(session, hideDetails);
        const circumstances = [age, wanted, hideDetails, namesAgent, dimmed()].join();
        if (session === this._session && circumstances === this._circumstances) return;
        this._session = session;
        this._circumstances = circumstances;

        const name = words.name(session, hideDetails);
        const title = hideDetails || session.title === name ? '' : (session.title ?? '');
        const place = [namesAgent && words.agent(session), words.place(session, hideDetails)]
            .filter(Boolean)
            .join(' · ');
        const isSnoozed = session.snoozed_until !== undefined;
        const isSetAside = session.seen || isSnoozed;
        const isQuiet = isSetAside || session.state === 'idle';
        this._icon.set({gicon: this._icons.for(session.icon), opacity: isSetAside ? INERT_OPACITY : 255});
        this._name.set({text: name, opacity: isQuiet ? dimmed() : 255});
        setClass(this._name, 'claude-status-wanted', session.attention !== 'none');
        this._title.set({text: title, opacity: isQuiet ? dimmed() : 255});
        this._age.set({text: age, opacity: dimmed()});
        this._wanted.set({text: wanted, opacity: session.state === 'blocked' && !isSetAside ? 255 : dimmed()});
        // Without the mark, English in a right-to-left menu would put the dot on the far side.
        const mark = this.get_text_direction() === Clutter.TextDirection.RTL ? '\u200f' : '';
        this._place.set({text: `${mark} · ${place}`, visible: place !== '', opacity: dimmed()});
        if (this._whole.visible) this._whole.text = this._wholeText();

        const isDismissed = session.reason === 'dismissed';
        this._seenButton.icon_name = session.seen ? 'mail-unread-symbolic' : 'object-select-symbolic';
        this._seenButton.accessible_name = (session.seen ? _('Mark %s as unseen') : _('Mark %s as seen')).format(name);
        this._snoozeButton.icon_name = isSnoozed ? 'edit-undo-symbolic' : 'alarm-symbolic';
        this._snoozeButton.accessible_name = (isSnoozed ? _('End the snooze of %s') : _('Snooze %s')).format(name);
        this._dismissButton.icon_name = isDismissed ? 'edit-undo-symbolic' : 'notifications-disabled-symbolic';
        this._dismissButton.accessible_name = (isDismissed ? _('Bring back %s') : _('Dismiss %s')).format(name);
        this._syncEnabled();
        const remarks = [session.seen && _('Seen'), !session.reachable && _('Cannot be jumped to')];
        const parts = [words.spoken(session, hideDetails), title, wanted, place, ...remarks];
        this.accessible_name = parts.filter(Boolean).join('. ');
    }

    /** @param {string} why */
    retire(why) {
        this._session = null;
        this._icon.gicon = this._icons.for('idle');
        this._wanted.text = why;
        this._whole.text = why;
        this._age.text = '';
        this._place.hide();
        this.accessible_name = `${this._name.text}. ${why}`;
        this._syncEnabled();
    }

    _wholeText() {
        return this._wanted.text + (this._place.visible ? this._place.text : '');
    }

    /**
     * @param {(session: Session) => void} action
     * @param {number[]} keys
     */
    _button(action, keys) {
        const button = new St.Button({style_class: 'claude-status-row-button', y_align: Clutter.ActorAlign.CENTER});
        const press = () => this._session && action(this._session);
        const pressByKey = (/** @type {unknown} */ _actor, /** @type {Clutter.Event} */ event) => {
            if (!button.reactive || !keys.includes(event.get_key_symbol())) return Clutter.EVENT_PROPAGATE;
            press();
            return Clutter.EVENT_STOP;
        };
        button.connectObject('clicked', press, this);
        this.connectObject('key-press-event', pressByKey, this);
        return button;
    }

    _syncEnabled() {
        const isReachable = this._session?.reachable ?? false;
        this._text.opacity = isReachable ? 255 : INERT_OPACITY;
        setClass(this, 'claude-status-inert', !isReachable);
        this._syncButtons();
    }

    /** They show on the selected row. Elsewhere they are invisible, not hidden, which keeps the ages in one column. */
    _syncButtons() {
        const can = this._session?.can ?? [];
        const offer = (/** @type {St.Button} */ button, /** @type {string[]} */ marks) => {
            const applies = marks.some(mark => can.includes(mark));
            button.set({reactive: applies, opacity: applies && this.active ? 255 : 0});
        };
        offer(this._seenButton, ['mark_seen', 'mark_unseen']);
        offer(this._snoozeButton, ['snooze', 'wake']);
        offer(this._dismissButton, ['dismiss', 'bring_back']);
    }
}

/**
 * @param {St.Widget} widget
 * @param {string} name
 * @param {boolean} isSet
 */
function setClass(widget, name, isSet) {
    if (isSet) widget.add_style_class_name(name);
    else widget.remove_style_class_name(name);
}
