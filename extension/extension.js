// Wires the parts together. The helper decides everything; the extension draws it and raises windows.
import Meta from 'gi://Meta';
import Shell from 'gi://Shell';

import {Extension} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as Main from 'resource:///org/gnome/shell/ui/main.js';

import {Helper} from './helper.js';
import {Jumps} from './jump/jumps.js';
import {Icons} from './panel/icons.js';
import {Indicator} from './panel/indicator.js';

export default class ClaudeCodeStatus extends Extension {
    enable() {
        this._settings = this.getSettings();
        this._helper = new Helper(this._settings);
        this._jumps = new Jumps(this._helper);
        this._addIndicator();
        this._positionChanged = this._settings.connect('changed::panel-position', () => this._addIndicator());

        const flags = Meta.KeyBindingFlags.IGNORE_AUTOREPEAT;
        const modes = Shell.ActionMode.NORMAL | Shell.ActionMode.OVERVIEW | Shell.ActionMode.POPUP;
        Main.wm.addKeybinding('menu-shortcut', this._settings, flags, modes, () => this._indicator?.toggleMenu());
        Main.wm.addKeybinding('jump-shortcut', this._settings, flags, modes, () => {
            Main.panel.menuManager.activeMenu?.close();
            this._jumps?.toNext();
        });
    }

    disable() {
        Main.wm.removeKeybinding('menu-shortcut');
        Main.wm.removeKeybinding('jump-shortcut');
        if (this._positionChanged) this._settings?.disconnect(this._positionChanged);
        this._indicator?.destroy();
        this._jumps?.destroy();
        this._helper?.destroy();
        this._positionChanged = null;
        this._indicator = null;
        this._jumps = null;
        this._helper = null;
        this._settings = null;
    }

    _addIndicator() {
        if (!this._settings || !this._helper || !this._jumps) return;
        this._indicator?.destroy();
        this._indicator = new Indicator({
            helper: this._helper,
            jumps: this._jumps,
            settings: this._settings,
            icons: new Icons(this.dir),
            openSettings: () => this.openPreferences(),
        });
        const position = this._settings.get_string('panel-position') ?? 'right';
        Main.panel.addToStatusArea(this.uuid, this._indicator.button, position === 'right' ? 0 : -1, position);
    }
}
