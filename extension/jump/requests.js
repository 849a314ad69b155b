// The steps of a jump that only the Shell can take. The helper chooses them.
import Meta from 'gi://Meta';
import Shell from 'gi://Shell';

import * as Main from 'resource:///org/gnome/shell/ui/main.js';

import {now, Watch, watchFocus, watchNotifications, watchTitles, watchToken} from './watch.js';
import {openTerminal} from './terminal.js';

/** @typedef {import('./watch.js').Answer} Answer */
/** @typedef {Meta.Window} Window */

const FOCUS_MS = 1000;

const allWindows = () => global.display.list_all_windows().filter(window => !window.is_override_redirect());
const isEmpty = (/** @type {Meta.Workspace} */ workspace) => workspace.list_windows().every(each => each.skip_taskbar);

export class Requests {
    _listening = new Watch();
    _step = new Watch();

    /** @type {Record<string, (words: string[]) => Answer | Promise<Answer> | void>} */
    _general = {
        windows: () => ({windows: allWindows().filter(window => !window.get_transient_for())}),
        presence: () => this._presence.answer(),
        'listen-for-title': ([marker]) => this._listen(watchTitles(allWindows(), marker)),
        heard: ([milliseconds]) => this._listening.answer(Number(milliseconds)),
        'empty-workspace': () => {
            const workspace = global.workspace_manager.get_active_workspace();
            return {text: isEmpty(workspace) ? String(workspace.index()) : ''};
        },
        'show-empty-workspace': ([index]) => {
            // The Shell removes an empty workspace that the user has left, unless it is the last.
            const workspaces = global.workspace_manager;
            const earlier = workspaces.get_workspace_by_index(Math.min(Number(index), workspaces.n_workspaces - 1));
            const last = workspaces.get_workspace_by_index(workspaces.n_workspaces - 1);
            ([earlier, last].find(each => each && isEmpty(each)) ?? earlier)?.activate(now());
        },
        'open-terminal': command => {
            Main.overview.hide();
            return openTerminal(command) ? {} : {failure: 'no-terminal'};
        },
    };

    /** @type {Record<string, (window: Window, words: string[]) => Answer | Promise<Answer> | void>} */
    _forWindow = {
        activate: window => {
            Main.activateWindow(window, now());
            return this._awaitStep(watchFocus(focused => focused === window));
        },
        'await-focus': window => this._awaitStep(watchFocus(focused => focused.get_pid() === window.get_pid())),
        token: async window => {
            const token = tokenFor(window);
            if (token) await this._awaitStep(watchToken(token));
            return {text: token};
        },
        unfocus: window => {
            if (global.display.focus_window?.get_pid() === window.get_pid()) global.display.unset_input_focus(now());
        },
        'listen-for-notification': window => this._listen(watchNotifications(window)),
    };

    /** @param {import('../presence.js').Presence} presence */
    constructor(presence) {
        this._presence = presence;
    }

    destroy() {
        this._listening.stop();
        this._step.stop();
    }

    /**
     * @param {string} action
     * @param {number} id - of a window
     * @param {string[]} words
     * @returns {Answer | Promise<Answer>}
     */
    serve(action, id, words) {
        if (Object.hasOwn(this._general, action)) return this._general[action](words) ?? {};
        if (!Object.hasOwn(this._forWindow, action)) return {failure: 'unknown-action'};
        const window = allWindows().find(each => each.get_id() === id);
        return window ? (this._forWindow[action](window, words) ?? {}) : {failure: 'window-closed'};
    }

    /** @param {Watch} watch */
    _listen(watch) {
        this._listening.stop();
        this._listening = watch;
    }

    /** @param {Watch} watch - for the focus, or for a step towards it */
    _awaitStep(watch) {
        this._step.stop();
        this._step = watch;
        return this._step.answer(FOCUS_MS);
    }
}

/** @param {Window} window */
function tokenFor(window) {
    // Activating a window hides the overview. A token does not.
    Main.overview.hide();
    // On X11, a window that has had input since the token's time keeps the focus, and ours gets a banner.
    const isX11 = window.get_client_type() === Meta.WindowClientType.X11;
    if (isX11 && global.display.focus_window?.get_pid() !== window.get_pid()) global.display.unset_input_focus(now());
    const info = Shell.WindowTracker.get_default().get_window_app(window)?.get_app_info();
    return info ? (global.create_app_launch_context(now(), -1).get_startup_notify_id(info, []) ?? '') : '';
}
