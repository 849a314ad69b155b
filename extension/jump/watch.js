// Waits for one thing to happen in the Shell, for a bounded time.
import Shell from 'gi://Shell';

import * as Main from 'resource:///org/gnome/shell/ui/main.js';

import {Timer} from '../timer.js';

/** @typedef {import('gi://Meta').default.Window} Window */
/** @typedef {{windows?: Window[], text?: string, failure?: string}} Answer */

/** A watch ends by itself after this long, also if the helper dies in the middle of a jump. */
const LIFETIME_MS = 2000;

export const now = () => global.display.get_current_time_roundtrip();

export class Watch {
    /** @type {Set<any>} */
    _emitters = new Set();
    _lifetime = new Timer();
    _patience = new Timer();
    /** @type {(answer: Answer) => void} */
    _resolve = () => {};
    /** @type {Promise<Answer>} */
    _answer = new Promise(resolve => {
        this._resolve = resolve;
    });

    /**
     * @param {any} emitter
     * @param {string} signal
     * @param {(...values: any[]) => void} handler
     */
    on(emitter, signal, handler) {
        emitter.connectObject(signal, handler, this);
        this._emitters.add(emitter);
        this._lifetime.start(LIFETIME_MS, () => this.stop());
    }

    /**
     * Answers, and goes on watching.
     *
     * @param {Answer} answer
     */
    tell(answer) {
        this._resolve(answer);
    }

    /** @param {Answer} answer */
    stop(answer = {}) {
        this._emitters.forEach(emitter => emitter.disconnectObject(this));
        this._emitters.clear();
        this._lifetime.stop();
        this._patience.stop();
        this._resolve(answer);
    }

    /**
     * Empty after `milliseconds`. The watch goes on, to swallow a notification that comes late.
     *
     * @param {number} milliseconds
     */
    answer(milliseconds) {
        if (this._emitters.size === 0) this.stop();
        const timeOut = new Promise(resolve => this._patience.start(milliseconds, () => resolve({})));
        return Promise.race([this._answer, timeOut]).finally(() => this._patience.stop());
    }
}

/** @param {(window: Window) => boolean} isWanted */
export function watchFocus(isWanted) {
    const watch = new Watch();
    const check = () => {
        const window = global.display.focus_window;
        if (window && isWanted(window)) watch.stop({windows: [window]});
    };
    watch.on(global.display, 'notify::focus-window', check);
    check();
    return watch;
}

/**
 * Waits until the Shell honours an activation token that it has made. While an X server runs, it learns of
 * the token by way of that server, and ignores an application that uses it sooner.
 *
 * @param {string} token
 */
export function watchToken(token) {
    const tracker = Shell.WindowTracker.get_default();
    const watch = new Watch();
    const check = () => {
        if (tracker.get_startup_sequences().some(sequence => sequence.get_id() === token)) watch.stop();
    };
    watch.on(tracker, 'startup-sequence-changed', check);
    check();
    return watch;
}

/**
 * It listens and does not look, since the program in the terminal may set its own title again at once.
 *
 * @param {Window[]} windows
 * @param {string} marker
 */
export function watchTitles(windows, marker) {
    const watch = new Watch();
    for (const window of windows) {
        watch.on(window, 'notify::title', () => {
            if (window.title?.includes(marker)) watch.stop({windows: [window]});
        });
    }
    return watch;
}

/**
 * Answers with the id of the application's next notification, which is never shown. On X11, the Shell adds a banner
 * that the window "is ready", a moment before or after. That is not shown either.
 *
 * @param {Window} window
 */
export function watchNotifications(window) {
    const application = window.get_gtk_application_id();
    const watch = new Watch();
    let isAnswered = false;
    const swallow = async (/** @type {any} */ source, /** @type {any} */ notification) => {
        if (!notification.forFeedback) {
            if (isAnswered) return;
            isAnswered = true;
            watch.tell({text: notification.id});
        }
        notification.acknowledged = true;
        // Its source is still in the middle of adding it.
        await Promise.resolve();
        // The Shell takes its banner away by itself once the window has the focus.
        if (source.notifications.includes(notification)) notification.destroy();
    };
    const follow = (/** @type {any} */ source) => {
        if (source.policy.id === application) watch.on(source, 'notification-added', swallow);
    };
    Main.messageTray.getSources().forEach(follow);
    watch.on(Main.messageTray, 'source-added', (_tray, source) => follow(source));
    return watch;
}
