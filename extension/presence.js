// Tells the helper when the user may have turned to a session. While nothing is unseen, nothing is connected.
import Clutter from 'gi://Clutter';

import * as Main from 'resource:///org/gnome/shell/ui/main.js';

/** After this long without input, the helper takes the chair for empty and need not hear of any change. */
const AWAY_MS = 120 * 1000;
/** While one of these is held, the shortcut may yet turn out to lock the screen. */
const MODIFIERS =
    Clutter.ModifierType.MOD4_MASK |
    Clutter.ModifierType.SUPER_MASK |
    Clutter.ModifierType.CONTROL_MASK |
    Clutter.ModifierType.MOD1_MASK;

export class Presence {
    _monitor = global.backend.get_core_idle_monitor();
    _watching = false;
    _inputWatch = 0;
    /** @type {import('gi://Meta').default.Window | null} */
    _window = null;
    _title = '';

    /**
     * @param {import('./helper.js').Helper} helper
     * @param {import('./jump/keyboardHold.js').KeyboardHold} hold
     */
    constructor(helper, hold) {
        this._hold = hold;
        this._helper = helper;
        helper.connectObject('changed', () => this._sync(), this);
    }

    destroy() {
        this._helper.disconnectObject(this);
        this._stop();
    }

    /**
     * The milliseconds since the last input, and whether something covers the windows. The next input is reported.
     *
     * @returns {import('./jump/watch.js').Answer}
     */
    answer() {
        const [, , modifiers] = global.get_pointer();
        // Our own hold on the keyboard hides nothing.
        const hasDialog = Main.modalCount > Number(this._hold.isOn);
        const isCovered = Main.overview.visible || hasDialog || (modifiers & MODIFIERS) !== 0;
        if (this._helper.watching) this._awaitInput();
        return {text: JSON.stringify([this._monitor.get_idletime(), isCovered])};
    }

    _sync() {
        const {watching} = this._helper;
        if (watching === this._watching) return;
        this._watching = watching;
        if (!watching) {
            this._stop();
            return;
        }
        const focusChanged = () => {
            this._followFocus();
            this._report();
        };
        global.display.connectObject('notify::focus-window', focusChanged, this);
        Main.overview.connectObject(
            'showing',
            () => this._report(),
            'hidden',
            () => this._report(),
            this,
        );
        this._followFocus();
    }

    _stop() {
        global.display.disconnectObject(this);
        Main.overview.disconnectObject(this);
        this._window?.disconnectObject(this);
        this._window = null;
        if (this._inputWatch) this._monitor.remove_watch(this._inputWatch);
        this._inputWatch = 0;
    }

    _followFocus() {
        this._window?.disconnectObject(this);
        this._window = global.display.focus_window;
        this._window?.connectObject('notify::title', () => this._titleChanged(), this);
        this._title = this._steadyTitle();
        this._awaitInput();
    }

    /** Another title can mean another tab. */
    _titleChanged() {
        const before = this._title;
        this._title = this._steadyTitle();
        if (this._title !== before) this._report();
    }

    /** Without a working program's spinner, and without the helper's own invisible marker. */
    _steadyTitle() {
        return (this._window?.title ?? '').replace(/^[^\p{L}\p{N}]+|[\u200b\u2060]+$/gu, '');
    }

    _awaitInput() {
        this._inputWatch ||= this._monitor.add_user_active_watch(() => {
            this._inputWatch = 0;
            this._helper.call('UserActive', true);
        });
    }

    _report() {
        if (this._monitor.get_idletime() < AWAY_MS) this._helper.call('UserActive', false);
    }
}
