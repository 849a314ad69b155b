// The steps of a jump that only the Shell can take. The helper chooses them.
import Shell from 'gi://Shell';

import * as Main from 'resource:///org/gnome/shell/ui/main.js';

import {Watch, watchFocus, watchNotifications, watchTitles} from './watch.js';
import {openTerminal} from './terminal.js';

/** @typedef {import('./watch.js').Answer} Answer */

const FOCUS_MS = 1000;
/** A terminal shows a new title within 120 ms. */
const HEARING_MS = 500;

export class Requests {
    _listening = new Watch();
    _focusing = new Watch();

    destroy() {
        this._listening.stop();
        this._focusing.stop();
    }

    /**
     * An action from a later helper, or for a window that has closed, gets an empty answer.
     *
     * @param {string} action
     * @param {number} id - of a window
     * @param {string[]} words
     * @returns {Answer | Promise<Answer>}
     */
    serve(action, id, words) {
        const windows = global.display.list_all_windows().filter(each => !each.is_override_redirect());
        const window = windows.find(each => each.get_id() === id);
        switch (action) {
            case 'windows':
                return {windows: windows.filter(each => !each.get_transient_for())};
            case 'listen-for-title':
                this._listen(watchTitles(windows, words[0]));
                return {};
            case 'heard':
                return this._listening.answer(HEARING_MS);
            case 'open-terminal':
                Main.overview.hide();
                return {text: openTerminal(words)};
            default:
                return window ? this._serveFor(window, action) : {};
        }
    }

    /**
     * @param {import('gi://Meta').default.Window} window
     * @param {string} action
     * @returns {Answer | Promise<Answer>}
     */
    _serveFor(window, action) {
        const now = global.display.get_current_time_roundtrip();
        switch (action) {
            case 'activate':
                Main.activateWindow(window, now);
                return this._focusOn(focused => focused === window);
            case 'await-focus':
                return this._focusOn(focused => focused.get_pid() === window.get_pid());
            case 'token': {
                // Activating a window hides the overview. A token does not.
                Main.overview.hide();
                const info = Shell.WindowTracker.get_default().get_window_app(window)?.get_app_info();
                return {
                    text: info ? (global.create_app_launch_context(now, -1).get_startup_notify_id(info, []) ?? '') : '',
                };
            }
            case 'unfocus':
                if (global.display.focus_window?.get_pid() === window.get_pid()) global.display.unset_input_focus(now);
                return {};
            case 'listen-for-notification':
                this._listen(watchNotifications(window.get_gtk_application_id()));
                return {};
            default:
                return {};
        }
    }

    /** @param {Watch} watch */
    _listen(watch) {
        this._listening.stop();
        this._listening = watch;
    }

    /** @param {(window: import('gi://Meta').default.Window) => boolean} isWanted */
    _focusOn(isWanted) {
        this._focusing.stop();
        this._focusing = watchFocus(isWanted);
        return this._focusing.answer(FOCUS_MS);
    }
}
