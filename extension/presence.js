// Tells the helper when the user may have turned to a session. While nothing is unseen, nothing is connected.
import * as Main from 'resource:///org/gnome/shell/ui/main.js';

/** What happens after this long without input is not the user's doing. */
const MAX_IDLE_MS = 2000;

export class Presence {
    _monitor = global.backend.get_core_idle_monitor();
    _watching = 0;
    _inputWatch = 0;
    /** @type {import('gi://Meta').default.Window | null} */
    _window = null;
    _title = '';

    /** @param {import('./helper.js').Helper} helper */
    constructor(helper) {
        this._helper = helper;
        helper.connectObject('changed', () => this._sync(), this);
    }

    destroy() {
        this._helper.disconnectObject(this);
        this._stop();
    }

    /**
     * The milliseconds since the last input, and the focused window unless something covers it.
     *
     * @returns {import('./jump/watch.js').Answer}
     */
    answer() {
        const isCovered = Main.overview.visible || Main.modalCount > 0 || Main.sessionMode.isLocked;
        if (isCovered && this._watching) this._awaitInput();
        const window = global.display.focus_window;
        return {windows: window && !isCovered ? [window] : [], text: String(this._monitor.get_idletime())};
    }

    _sync() {
        const {watching} = this._helper;
        if (watching === this._watching) return;
        this._stop();
        this._watching = watching;
        if (!watching) return;
        const focusChanged = () => {
            this._followFocus();
            this._report();
        };
        global.display.connectObject('notify::focus-window', focusChanged, this);
        Main.overview.connectObject('hidden', () => this._report(), this);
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
            this._helper.call('UserActive');
        });
    }

    _report() {
        if (this._monitor.get_idletime() < MAX_IDLE_MS) this._helper.call('UserActive');
    }
}
