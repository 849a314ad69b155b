// The button in the panel: the first session's icon and name, and +N.
import Pango from 'gi://Pango';
import St from 'gi://St';

import {gettext as _, ngettext} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as PanelMenu from 'resource:///org/gnome/shell/ui/panelMenu.js';

import {Timer} from '../timer.js';
import {dimmed, label, line} from './labels.js';
import {SessionMenu} from './menu.js';
import * as words from './words.js';

/**
 * @typedef {object} Parts
 * @property {import('../helper.js').Helper} helper
 * @property {import('../jump/jumps.js').Jumps} jumps
 * @property {import('gi://Gio').default.Settings} settings
 * @property {import('./icons.js').Icons} icons
 * @property {() => void} openSettings
 */

export class Indicator {
    button = new PanelMenu.Button(0.5, _('Claude Code Status'));

    _icon = new St.Icon({style_class: 'system-status-icon'});
    // What tells two sessions apart is at the end of their names.
    _name = label('claude-status-panel-name', Pango.EllipsizeMode.MIDDLE);
    _others = label('claude-status-figure', Pango.EllipsizeMode.NONE);
    _age = label('claude-status-figure', Pango.EllipsizeMode.NONE);
    _box = line('claude-status-panel', this._icon, this._name, this._others, this._age);
    _popup = /** @type {import('resource:///org/gnome/shell/ui/popupMenu.js').PopupMenu} */ (this.button.menu);
    _tick = new Timer();
    /** The menu is open or about to be, so the button must show. */
    _inUse = false;

    /** @param {Parts} parts */
    constructor(parts) {
        this._parts = parts;
        this._menu = new SessionMenu(this._popup, parts);
        this.button.add_child(this._box);

        const sync = () => this._sync();
        parts.helper.connectObject('changed', sync, this.button);
        parts.settings.connectObject('changed', sync, this.button);
        this._popup.connectObject('open-state-changed', () => this._menuToggled(), this.button);
        // The age in the accessible name is brought up to date when someone can hear it.
        this.button.connectObject('key-focus-in', sync, 'notify::mapped', sync, 'destroy', () => this._release(), this);
        this._sync();
    }

    destroy() {
        this._release();
        // A menu that is destroyed while it shows is laid out once more, after it is gone.
        if (this._popup.isOpen) this._popup.toggle();
        this._popup.actor.hide();
        this.button.destroy();
    }

    toggleMenu() {
        // The menu needs a laid-out button to hang from, and it may have been hidden until now.
        this._inUse = true;
        this.button.show();
        this.button.get_allocation_box();
        this._popup.toggle();
        if (this._popup.isOpen) this._popup.actor.navigate_focus(null, St.DirectionType.TAB_FORWARD, false);
    }

    /** Also runs when the Shell destroys the button itself, at logout. */
    _release() {
        this._tick.stop();
        this.button.disconnectObject(this);
        this._parts.helper.disconnectObject(this.button);
        this._parts.settings.disconnectObject(this.button);
        this._popup.disconnectObject(this.button);
    }

    _menuToggled() {
        this._inUse = this._popup.isOpen;
        // The menu hangs from the button, and would move under the pointer if that changed its width.
        this._box.width = this._popup.isOpen ? this._box.width : -1;
        if (this._popup.isOpen) {
            this._menu.clear();
            this._parts.helper.refresh();
        }
        this._sync();
    }

    _sync() {
        const {helper, settings, icons} = this._parts;
        const {first, others} = helper;
        const broken = helper.status === 'missing' || (!first && helper.problems.length > 0);
        const showAge = settings.get_boolean('show-age');

        this._icon.gicon = icons.for(first ?? (broken ? 'broken' : 'idle'));
        show(this._name, first && settings.get_boolean('show-name') ? first.name : '');
        show(this._others, first && others > 0 ? `+${others}` : '');
        show(this._age, first && showAge ? words.age(first.since) : '');
        this._age.opacity = dimmed();
        const empty = broken ? _('Claude Code Status is not working') : _('No Claude Code session');
        this.button.accessible_name = first ? spoken(first, others) : empty;
        this.button.visible = Boolean(first) || broken || this._inUse || !settings.get_boolean('hide-when-empty');

        const inPanel = first && showAge && this.button.mapped ? [first] : [];
        this._tickWith(this._popup.isOpen ? this._menu.sync() : inPanel);
    }

    /**
     * Redraws when the next visible age changes. With none, there is no timer.
     *
     * @param {import('../helper.js').Summary[]} sessions
     */
    _tickWith(sessions) {
        const times = sessions.flatMap(({since, quiet_since: quiet}) => (quiet ? [since, quiet] : [since]));
        const waits = times.map(
            time => words.MINUTE_MS - (Math.max(0, Date.now() - Date.parse(time)) % words.MINUTE_MS),
        );
        if (waits.length > 0) this._tick.start(Math.max(1000, Math.min(...waits)), () => this._sync());
        else this._tick.stop();
    }
}

/**
 * @param {St.Label} actor
 * @param {string} text
 */
function show(actor, text) {
    actor.set({text, visible: text !== ''});
}

/**
 * @param {import('../helper.js').Summary} first
 * @param {number} others
 */
function spoken(first, others) {
    const text = words.spoken(first);
    return others > 0 ? ngettext('%s, and %d other', '%s, and %d others', others).format(text, others) : text;
}
