// The keyboard shortcuts. The Shell would know a settings key by its bare name, which other extensions use
// too, so each accelerator is grabbed under a name of its own.
import Meta from 'gi://Meta';
import Shell from 'gi://Shell';

import * as Main from 'resource:///org/gnome/shell/ui/main.js';

const MODES = Shell.ActionMode.NORMAL | Shell.ActionMode.OVERVIEW | Shell.ActionMode.POPUP;

export class Shortcuts {
    /** @type {Map<number, () => void>} by the Shell's action number */
    _grabbed = new Map();
    /** @type {string[]} */
    _taken = [];

    /**
     * @param {import('gi://Gio').default.Settings} settings
     * @param {Record<string, () => void>} handlers - by settings key
     * @param {import('./helper.js').Helper} helper - is told of those that another program has taken
     */
    constructor(settings, handlers, helper) {
        this._helper = helper;
        helper.connectObject('started', () => this._report(), this);
        this._settings = settings;
        this._handlers = handlers;
        for (const key of Object.keys(handlers)) settings.connectObject(`changed::${key}`, () => this._grab(), this);
        global.display.connectObject(
            'accelerator-activated',
            (/** @type {unknown} */ _display, /** @type {number} */ action) => this._grabbed.get(action)?.(),
            this,
        );
        this._grab();
    }

    destroy() {
        this._helper.disconnectObject(this);
        this._settings.disconnectObject(this);
        global.display.disconnectObject(this);
        this._release();
    }

    _grab() {
        this._release();
        this._taken = [];
        for (const [key, handler] of Object.entries(this._handlers)) {
            for (const accelerator of this._settings.get_strv(key)) {
                const action = global.display.grab_accelerator(accelerator, Meta.KeyBindingFlags.IGNORE_AUTOREPEAT);
                if (action === Meta.KeyBindingAction.NONE) {
                    this._taken.push(accelerator);
                    continue;
                }
                Main.wm.allowKeybinding(Meta.external_binding_name_for_action(action), MODES);
                this._grabbed.set(action, handler);
            }
        }
        if (this._helper.status === 'running') this._report();
    }

    _report() {
        this._helper.call('ShellShortcutsTaken', this._taken);
    }

    _release() {
        for (const action of this._grabbed.keys()) {
            Main.wm.allowKeybinding(Meta.external_binding_name_for_action(action), Shell.ActionMode.NONE);
            global.display.ungrab_accelerator(action);
        }
        this._grabbed.clear();
    }
}
