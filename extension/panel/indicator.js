// The button in the panel: the headline, and the menu below it.
import St from 'gi://St';

import {gettext as _, ngettext} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as Main from 'resource:///org/gnome/shell/ui/main.js';
import * as PanelMenu from 'resource:///org/gnome/shell/ui/panelMenu.js';

import {Timer} from '../timer.js';
import {Headline} from './headline.js';
import {SessionMenu} from './menu.js';
import {Overlay} from './overlay.js';
import {ignoreRestingPointer} from './restingPointer.js';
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

    _headline = new Headline();
    _overlay = new Overlay();
    _popup = /** @type {import('resource:///org/gnome/shell/ui/popupMenu.js').PopupMenu} */ (this.button.menu);
    _tick = new Timer();
    /** The menu is open or about to be, so the button must show. */
    _inUse = false;

    /** @param {Parts} parts */
    constructor(parts) {
        this._parts = parts;
        this._menu = new SessionMenu(this._popup, parts);
        this.button.add_child(this._headline.actor);

        const sync = () => this._sync();
        parts.helper.connectObject('changed', sync, this.button);
        parts.settings.connectObject('changed', sync, this.button);
        Main.layoutManager.panelBox.connectObject('notify::visible', sync, 'notify::width', sync, this.button);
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
        if (!this._popup.isOpen) return;
        ignoreRestingPointer(this._popup);
        this._popup.actor.navigate_focus(null, St.DirectionType.TAB_FORWARD, false);
        this._menu.selectHeadline();
    }

    /** Also runs when the Shell destroys the button itself, at logout. */
    _release() {
        this._tick.stop();
        this._overlay.destroy();
        Main.layoutManager.panelBox.disconnectObject(this.button);
        this.button.disconnectObject(this);
        this._parts.helper.disconnectObject(this.button);
        this._parts.settings.disconnectObject(this.button);
        this._popup.disconnectObject(this.button);
    }

    _menuToggled() {
        this._inUse = this._popup.isOpen;
        // The menu hangs from the button, and would move under the pointer if that changed its width.
        const box = this._headline.actor;
        box.width = this._popup.isOpen ? box.width : -1;
        if (this._popup.isOpen) {
            this._menu.clear();
            this._parts.helper.refresh();
        }
        this._sync();
    }

    _sync() {
        const {helper, settings} = this._parts;
        const {sessions} = helper.board;
        const isBroken = helper.icon === 'broken';
        this._headline.sync(this._parts);
        this._overlay.sync(this._parts);
        this.button.accessible_name = [this._spoken(isBroken), ...helper.missed.map(words.missed)]
            .filter(Boolean)
            .join('. ');

        const isHidden =
            settings.get_boolean('hide-unless-wanted') ||
            (settings.get_boolean('hide-when-empty') && sessions.length === 0);
        this.button.visible = !isHidden || helper.isCalling || isBroken || this._inUse;

        const isInView = this.button.mapped || settings.get_boolean('show-over-fullscreen');
        const inPanel = this._headline.since && isInView ? [this._headline.since] : [];
        const inMenu = this._popup.isOpen ? this._menu.sync() : [];
        this._tickWith([
            ...inPanel,
            ...inMenu.flatMap(({age_from: since, quiet_since: quiet}) => [since, quiet ?? since]),
        ]);
    }

    /** @param {boolean} isBroken */
    _spoken(isBroken) {
        const {headline, sessions} = this._parts.helper.board;
        if (isBroken) return _('Claude Code Status is not working');
        if (this._parts.helper.icon === 'cut-off') return _('A session was cut off');
        if (!headline && this._parts.helper.missed.length > 0) return '';
        if (!headline) return sessions.length > 0 ? _('No Claude Code session needs you') : _('No Claude Code session');
        const {session, others} = headline;
        const text = words.spoken(session, this._parts.settings.get_boolean('hide-details'));
        return others > 0 ? ngettext('%s, and %d other', '%s, and %d others', others).format(text, others) : text;
    }

    /**
     * Redraws when the next visible age changes. With none, there is no timer.
     *
     * @param {string[]} times - those that the ages count from
     */
    _tickWith(times) {
        const waits = times.map(
            time => words.MINUTE_MS - (Math.max(0, Date.now() - Date.parse(time)) % words.MINUTE_MS),
        );
        if (waits.length > 0) this._tick.start(Math.max(1000, Math.min(...waits)), () => this._sync());
        else this._tick.stop();
    }
}
