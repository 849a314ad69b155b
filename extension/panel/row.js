// One session in the menu. It has two lines until it is selected, so that a change never moves the rows below.
import Clutter from 'gi://Clutter';
import GObject from 'gi://GObject';
import Pango from 'gi://Pango';
import St from 'gi://St';

import {gettext as _} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as PopupMenu from 'resource:///org/gnome/shell/ui/popupMenu.js';

import {calls} from '../board.js';
import {column, dimmed, label, line, paragraph} from './labels.js';
import {RowButtons, offerOnKey, offersFor} from './rowButtons.js';
import * as words from './words.js';

/** @typedef {import('../board.js').Session} Session */
/**
 * @typedef {object} Actions
 * @property {(session: Session) => void} jump
 * @property {(session: Session) => void} toggleDismissed
 * @property {(session: Session) => void} toggleSeen
 * @property {(session: Session, seconds: number) => void} snooze - zero seconds end a snooze
 */

const LAST_DIGIT = 9;
const INERT_OPACITY = 130;

export class Row extends PopupMenu.PopupBaseMenuItem {
    static {
        GObject.registerClass(this);
    }

    /**
     * @param {import('./icons.js').Icons} icons
     * @param {Actions} actions
     * @param {number} position - in the list, counted from 1
     */
    constructor(icons, actions, position) {
        super({style_class: 'claude-status-row'});
        this._icons = icons;
        this._actions = actions;
        /** @type {Session | null} */
        this._session = null;
        /** What else its look depends on. */
        this._circumstances = '';

        this._icon = new St.Icon({style_class: 'popup-menu-icon', y_align: Clutter.ActorAlign.CENTER});
        this._name = label('claude-status-row-name');
        this._title = label('claude-status-row-title');
        this._age = label('claude-status-small claude-status-figure', Pango.EllipsizeMode.NONE);
        // The end of a command is as telling as its start.
        this._wanted = label('claude-status-small', Pango.EllipsizeMode.MIDDLE);
        this._place = label('claude-status-small claude-status-row-place');
        this._place.set({x_expand: true, x_align: Clutter.ActorAlign.FILL});
        this._title.set({x_expand: true, x_align: Clutter.ActorAlign.FILL});
        this._brief = line('', this._wanted, this._place);
        this._whole = paragraph('claude-status-small', '');
        this._wholePlace = label('claude-status-small');
        this._expanded = column('', this._whole, this._wholePlace);
        this._expanded.hide();
        this._buttons = new RowButtons();
        const heading = line('claude-status-row-heading', this._name, this._title, this._buttons.actor, this._age);
        this._text = column('', heading, this._brief, this._expanded);
        this._digit = label('claude-status-small claude-status-digit', Pango.EllipsizeMode.NONE);
        this._digit.text = position <= LAST_DIGIT ? String(position) : '';
        [this._digit, this._icon, this._text].forEach(child => this.add_child(child));
        const pressKey = (/** @type {unknown} */ _actor, /** @type {Clutter.Event} */ event) => {
            const offer = offerOnKey(this._offers(), event);
            offer?.act();
            return offer !== undefined;
        };
        this.connectObject('notify::active', () => this._syncButtons(), 'key-press-event', pressKey, this);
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
        this._whole.text = this._wanted.text;
        this._expanded.show();
        this._brief.hide();
    }

    collapse() {
        this._expanded.hide();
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
        const title = hideDetails ? '' : words.context(session);
        const place = [
            namesAgent && session.title !== session.agent && words.agent(session),
            words.place(session, hideDetails),
        ]
            .filter(Boolean)
            .join(' · ');
        const isSnoozed = session.snoozed_until !== undefined;
        const isSetAside = session.seen || isSnoozed;
        const isQuiet = isSetAside || session.state === 'idle';
        this._icon.set({gicon: this._icons.for(session.icon), opacity: isSetAside ? INERT_OPACITY : 255});
        this._name.set({text: name, opacity: isQuiet ? dimmed() : 255});
        setClass(this._name, 'claude-status-wanted', calls(session));
        setClass(this._name, 'claude-status-snoozed', isSnoozed);
        this._title.set({text: title, opacity: isQuiet ? dimmed() : 255});
        this._age.set({text: age, opacity: dimmed()});
        this._wanted.set({text: wanted, opacity: session.state === 'blocked' && !isSetAside ? 255 : dimmed()});
        // Without the mark, English in a right-to-left menu would put the dot on the far side.
        const mark = this.get_text_direction() === Clutter.TextDirection.RTL ? '\u200f' : '';
        this._place.set({text: `${mark} · ${place}`, visible: place !== '', opacity: dimmed()});
        this._wholePlace.set({text: place, visible: place !== '', opacity: dimmed()});
        if (this._expanded.visible) this._whole.text = wanted;
        this._digit.opacity = session.reachable ? dimmed() : 0;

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
        this._wholePlace.hide();
        this._digit.opacity = 0;
        this.accessible_name = `${this._name.text}. ${why}`;
        this._syncEnabled();
    }

    _offers() {
        return this._session ? offersFor(this._session, this._actions) : [];
    }

    _syncEnabled() {
        const isReachable = this._session?.reachable ?? false;
        this._text.opacity = isReachable ? 255 : INERT_OPACITY;
        setClass(this, 'claude-status-inert', !isReachable);
        this._syncButtons();
    }

    _syncButtons() {
        this._buttons.show(this.active ? this._offers() : [], this._name.text);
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
