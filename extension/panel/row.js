// One session in the menu. It always has two lines, so that a change never moves the rows below.
import Clutter from 'gi://Clutter';
import GObject from 'gi://GObject';
import Pango from 'gi://Pango';
import St from 'gi://St';

import {gettext as _} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as PopupMenu from 'resource:///org/gnome/shell/ui/popupMenu.js';

import {column, dimmed, label, line} from './labels.js';
import * as words from './words.js';

/** Tab and Right do not reach a button inside a menu item, so it has keys of its own. */
const DISMISS_KEYS = [Clutter.KEY_Delete, Clutter.KEY_KP_Delete, Clutter.KEY_BackSpace];
const INERT_OPACITY = 130;

export class Row extends PopupMenu.PopupBaseMenuItem {
    static {
        GObject.registerClass(this);
    }

    /**
     * @param {import('./icons.js').Icons} icons
     * @param {(undo: boolean) => void} dismiss
     */
    constructor(icons, dismiss) {
        super({style_class: 'claude-status-row'});
        this._icons = icons;
        this._reachable = false;
        this._dismissed = false;

        this._icon = new St.Icon({style_class: 'popup-menu-icon', y_align: Clutter.ActorAlign.CENTER});
        this._name = label('claude-status-row-name', Pango.EllipsizeMode.MIDDLE);
        this._title = label('');
        this._age = label('claude-status-small claude-status-figure', Pango.EllipsizeMode.NONE);
        this._wanted = label('claude-status-small');
        this._place = label('claude-status-small claude-status-row-place');
        this._place.set({x_expand: true, x_align: Clutter.ActorAlign.FILL});
        this._title.x_expand = true;
        this._text = column(
            '',
            line('claude-status-row-heading', this._name, this._title, this._age),
            line('', this._wanted, this._place),
        );
        this._buttonIcon = new St.Icon();
        this._button = new St.Button({
            style_class: 'claude-status-row-button',
            child: this._buttonIcon,
            y_align: Clutter.ActorAlign.CENTER,
        });
        [this._icon, this._text, this._button].forEach(child => this.add_child(child));

        this._button.connectObject('clicked', () => dismiss(this._dismissed), this);
        this.connectObject(
            'key-press-event',
            (/** @type {unknown} */ _actor, /** @type {Clutter.Event} */ event) => {
                if (!this._button.reactive || !DISMISS_KEYS.includes(event.get_key_symbol()))
                    return Clutter.EVENT_PROPAGATE;
                dismiss(this._dismissed);
                return Clutter.EVENT_STOP;
            },
            this,
        );
    }

    /**
     * A row that leads nowhere stays in the keyboard's path, since it can still be read and dismissed.
     *
     * @param {Clutter.Event} event
     */
    activate(event) {
        if (this._reachable) super.activate(event);
    }

    /**
     * @param {import('../helper.js').Session} session
     * @param {boolean} hideDetails
     */
    update(session, hideDetails) {
        const title = hideDetails || session.title === session.name ? '' : (session.title ?? '');
        const wanted = words.wanted(session, hideDetails);
        const place = words.place(session, hideDetails);
        this._icon.gicon = this._icons.for(session);
        this._name.text = session.name;
        this._title.text = title;
        this._age.set({text: words.age(session.since), opacity: dimmed()});
        this._wanted.set({text: wanted, opacity: session.state === 'blocked' ? 255 : dimmed()});
        // Without the mark, English in a right-to-left menu would put the dot on the far side.
        const mark = this.get_text_direction() === Clutter.TextDirection.RTL ? '\u200f' : '';
        this._place.set({text: `${mark} · ${place}`, visible: place !== '', opacity: dimmed()});

        this._dismissed = session.reason === 'dismissed';
        this._buttonIcon.icon_name = this._dismissed ? 'edit-undo-symbolic' : 'window-close-symbolic';
        this._button.accessible_name = (this._dismissed ? _('Bring back %s') : _('Dismiss %s')).format(session.name);
        this._enable(session.reachable, this._dismissed || words.needsUser(session));
        const inert = session.reachable ? '' : _('Cannot be jumped to');
        this.accessible_name = [words.spoken(session), title, wanted, place, inert].filter(Boolean).join('. ');
    }

    /** @param {string} why */
    retire(why) {
        this._icon.gicon = this._icons.for('idle');
        this._wanted.text = why;
        this._age.text = '';
        this._place.hide();
        this.accessible_name = `${this._name.text}. ${why}`;
        this._enable(false, false);
    }

    /**
     * @param {boolean} reachable
     * @param {boolean} dismissable
     */
    _enable(reachable, dismissable) {
        this._reachable = reachable;
        this._text.opacity = reachable ? 255 : INERT_OPACITY;
        if (reachable) this.remove_style_class_name('claude-status-inert');
        else this.add_style_class_name('claude-status-inert');
        // Invisible, not hidden: its space keeps the ages in one column.
        this._button.set({reactive: dismissable, opacity: dismissable ? dimmed() : 0});
    }
}
