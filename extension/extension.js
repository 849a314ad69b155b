// Wires the parts together. The helper decides the states and the route of a jump. The extension draws
// them, raises windows, and says when the user is there.
import {Extension, gettext as _} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as Main from 'resource:///org/gnome/shell/ui/main.js';

import {Helper} from './helper.js';
import {Jumps} from './jump/jumps.js';
import {KeyboardHold} from './jump/keyboardHold.js';
import {Icons} from './panel/icons.js';
import {Indicator} from './panel/indicator.js';
import * as words from './panel/words.js';
import {Presence} from './presence.js';
import {Shortcuts} from './shortcuts.js';
import {USUAL_SECONDS} from './snoozes.js';
import {Sound} from './sound.js';

export default class ClaudeCodeStatus extends Extension {
    enable() {
        this._settings = this.getSettings();
        this._helper = new Helper(this._settings);
        this._hold = new KeyboardHold();
        this._presence = new Presence(this._helper, this._hold);
        this._jumps = new Jumps(this._helper, this._settings, this._presence, this._hold);
        this._sound = new Sound(this._helper, this._settings);
        this._addIndicator();
        this._positionChanged = this._settings.connect('changed::panel-position', () => this._addIndicator());
        this._shortcuts = new Shortcuts(
            this._settings,
            {
                'menu-shortcut': () => this._indicator?.toggleMenu(),
                'jump-shortcut': () => this._jumps?.toNext(),
                'back-shortcut': () => this._jumps?.back(),
                'snooze-shortcut': () => this._snoozeHere(),
            },
            this._helper,
        );
    }

    disable() {
        if (this._positionChanged) this._settings?.disconnect(this._positionChanged);
        this._shortcuts?.destroy();
        this._indicator?.destroy();
        this._sound?.destroy();
        this._jumps?.destroy();
        this._presence?.destroy();
        this._hold?.end();
        this._helper?.destroy();
        this._positionChanged = null;
        this._shortcuts = null;
        this._indicator = null;
        this._sound = null;
        this._jumps = null;
        this._presence = null;
        this._hold = null;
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
            openSettings: () => this._openSettings(),
        });
        const position = this._settings.get_string('panel-position') ?? 'right';
        Main.panel.addToStatusArea(this.uuid, this._indicator.button, position === 'right' ? 0 : -1, position);
    }

    async _snoozeHere() {
        const [key] = (await this._helper?.call('ShellHere')) ?? [];
        const session = this._helper?.board.sessions.find(each => each.key === key);
        if (!session?.can.includes('snooze')) {
            this._jumps?.toast.show(session ? _('This session has nothing to snooze') : _('You are in no session'));
            return;
        }
        const reply = await this._helper?.call('Snooze', [[key, session.episode]], USUAL_SECONDS);
        const name = words.name(session, this._settings?.get_boolean('hide-details') ?? true);
        this._jumps?.toast.show(reply ? _('Snoozed %s').format(name) : _('That could not be saved. Is the disk full?'));
    }

    _openSettings() {
        const isOurs = (/** @type {import('gi://Meta').default.Window} */ window) =>
            window.get_wm_class() === 'org.gnome.Shell.Extensions' && window.title === this.metadata.name;
        const open = global.display.list_all_windows().find(isOurs);
        if (open) Main.activateWindow(open);
        else this.openPreferences();
    }
}
