// Keeps the keys from every window while a slow jump is on its way, so that none reaches the session that is being left.
import Clutter from 'gi://Clutter';
import Shell from 'gi://Shell';

import * as Main from 'resource:///org/gnome/shell/ui/main.js';

import {Timer} from '../timer.js';

/** Nobody begins to type this soon after a shortcut, and most jumps are over by then. */
const TYPING_DELAY_MS = 100;
/** The user gets the keyboard back after this long, even from a helper that hangs. */
const LONGEST_MS = 4000;

export class KeyboardHold {
    /** @type {Clutter.Actor | null} */
    _actor = null;
    /** @type {Clutter.Grab | null} */
    _grab = null;
    _timer = new Timer();

    get isOn() {
        return this._grab !== null;
    }

    /** The hold ends by itself when another window gets the focus, and at Esc or a click. */
    begin() {
        if (this.isOn) return;
        this.end();
        const origin = global.display.focus_window;
        const focusChanged = () => {
            const window = global.display.focus_window;
            if (window && window !== origin) this.end();
        };
        global.display.connectObject('notify::focus-window', focusChanged, this);
        this._timer.start(TYPING_DELAY_MS, () => this._take());
    }

    end() {
        this._timer.stop();
        global.display.disconnectObject(this);
        if (this._grab) Main.popModal(this._grab);
        this._actor?.destroy();
        this._grab = null;
        this._actor = null;
    }

    _take() {
        this._actor = new Clutter.Actor({reactive: true});
        this._actor.connect('key-press-event', (_actor, /** @type {Clutter.Event} */ event) => {
            if (event.get_key_symbol() === Clutter.KEY_Escape) this.end();
            return Clutter.EVENT_STOP;
        });
        this._actor.connect('button-press-event', () => {
            this.end();
            return Clutter.EVENT_STOP;
        });
        Main.uiGroup.add_child(this._actor);
        // In this mode the Shell's own shortcuts go on working.
        this._grab = Main.pushModal(this._actor, {actionMode: Shell.ActionMode.NORMAL});
        this._timer.start(LONGEST_MS, () => this.end());
    }
}
