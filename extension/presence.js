// Tells the helper when the user may have turned to a session. While nothing is unseen, nothing is connected.
import Clutter from 'gi://Clutter';
import GLib from 'gi://GLib';

import * as Main from 'resource:///org/gnome/shell/ui/main.js';

import {Timer} from './timer.js';

/** After this long without input, the helper takes the chair for empty and need not hear of any change. */
const AWAY_MS = 120 * 1000;
/** A change of focus this soon after an input is that input's doing, wherever the pointer is. */
const CAUSED_MS = 500;
/** A pointer beside the focused window is looked at this often while it moves. */
const POINTER_PAUSE_MS = 300;
/** The helper puts this into a title for a moment, and a terminal may add words of its own after it. */
const MARKER = /[\u200b\u2060]{24}/u;
const POINTERS = [Clutter.InputDeviceType.POINTER_DEVICE, Clutter.InputDeviceType.TOUCHPAD_DEVICE];
/** While one of these is held, the shortcut may yet turn out to lock the screen. */
const MODIFIERS =
    Clutter.ModifierType.MOD4_MASK |
    Clutter.ModifierType.SUPER_MASK |
    Clutter.ModifierType.CONTROL_MASK |
    Clutter.ModifierType.MOD1_MASK;

const nowMs = () => GLib.get_monotonic_time() / 1000;

export class Presence {
    _monitor = global.backend.get_core_idle_monitor();
    _watching = false;
    _inputWatch = 0;
    /** @type {import('gi://Meta').default.Window | null} */
    _window = null;
    _title = '';
    _isPointerLast = false;
    /** The time of the last input that is known to have counted. */
    _countedAt = -Infinity;
    _pointerPause = new Timer();

    /**
     * @param {import('./helper.js').Helper} helper
     * @param {import('./jump/keyboardHold.js').KeyboardHold} hold
     */
    constructor(helper, hold) {
        this._hold = hold;
        this._helper = helper;
        helper.connectObject('changed', () => this._sync(), this);
        const deviceChanged = (/** @type {unknown} */ _backend, /** @type {Clutter.InputDevice} */ device) => {
            this._isPointerLast = POINTERS.includes(device.get_device_type());
            if (this._pointerPause.isPending && !this._isPointerLast) this._hearInput();
        };
        global.backend.connectObject('last-device-changed', deviceChanged, this);
    }

    destroy() {
        this._helper.disconnectObject(this);
        global.backend.disconnectObject(this);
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
        if (this._counts()) this._countedAt = nowMs() - this._monitor.get_idletime();
        return {text: JSON.stringify([Math.round(Math.min(nowMs() - this._countedAt, AWAY_MS)), isCovered])};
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
            // A click on another window or in a dock leaves one pane, and may bring another to the front.
            if (this._isPointerLast && this._monitor.get_idletime() < CAUSED_MS) this._countInput();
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
        this._pointerPause.stop();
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
        if (MARKER.test(this._window?.title ?? '')) return;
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
            this._hearInput();
        });
    }

    _hearInput() {
        if (this._counts()) this._countInput();
        else this._pointerPause.start(POINTER_PAUSE_MS, () => this._awaitInput());
    }

    _countInput() {
        this._pointerPause.stop();
        this._countedAt = nowMs() - this._monitor.get_idletime();
        this._helper.call('UserActive', true);
    }

    /** Whether the last input was for the focused window. The wheel over the window beside it is not. */
    _counts() {
        const frame = global.display.focus_window?.get_frame_rect();
        if (!this._isPointerLast || !frame) return true;
        const [x, y] = global.get_pointer();
        return x >= frame.x && x < frame.x + frame.width && y >= frame.y && y < frame.y + frame.height;
    }

    _report() {
        if (this._monitor.get_idletime() < AWAY_MS) this._helper.call('UserActive', false);
    }
}
