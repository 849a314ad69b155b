// The settings dialog. It runs in a process of its own, and every change takes effect at once.
import Adw from 'gi://Adw';
import Gio from 'gi://Gio';
import Gtk from 'gi://Gtk';

import {ExtensionPreferences, gettext as _} from 'resource:///org/gnome/Shell/Extensions/js/extensions/prefs.js';

import {agentsGroup} from './prefs/agentsGroup.js';
import {legendRow} from './prefs/legendRow.js';
import {MachinesGroup} from './prefs/machinesGroup.js';
import {setupGroup} from './prefs/setupGroup.js';
import {shortcutRow} from './prefs/shortcutRow.js';

const POSITIONS = ['left', 'center', 'right'];

export default class ClaudeCodeStatusPreferences extends ExtensionPreferences {
    /** @param {Adw.PreferencesWindow} window */
    async fillPreferencesWindow(window) {
        const settings = this.getSettings();
        const toggle = switchRow.bind(null, settings);

        window.add(
            page(
                _('_Panel'),
                'preferences-desktop-appearance-symbolic',
                group(
                    _('Indicator'),
                    toggle('show-name', _('Show the Name')),
                    toggle('show-age', _('Show the Age')),
                    visibilityRow(settings),
                    positionRow(settings),
                    legendRow(this.dir),
                ),
                group(
                    _('When the Panel Is out of Sight'),
                    toggle('play-sound', _('Play a Sound'), _('Never under Do Not Disturb')),
                    toggle('show-over-fullscreen', _('Show over Fullscreen Windows')),
                ),
            ),
        );
        window.add(
            page(
                _('S_essions'),
                'utilities-terminal-symbolic',
                group(
                    _('Rows'),
                    toggle(
                        'track-seen',
                        _('Notice What You Have Seen'),
                        _('A finished session leaves the panel once you have been to its pane'),
                    ),
                    toggle('show-last-line', _('Show a Reply’s Last Line'), _('It is never stored')),
                    toggle(
                        'hide-details',
                        _('Hide Details'),
                        _('No titles, commands or questions, for screen sharing'),
                    ),
                    numberRow(
                        settings,
                        'stall-minutes',
                        _('Stall Time'),
                        _('Minutes without progress before a busy session says so'),
                    ),
                    numberRow(
                        settings,
                        'expiry-hours',
                        _('Expiry Time'),
                        _('Hours before a seen or stalled session becomes idle'),
                    ),
                ),
                agentsGroup(),
            ),
        );
        window.add(
            page(
                _('_Jumping'),
                'go-jump-symbolic',
                group(
                    _('Shortcuts'),
                    shortcutRow(
                        settings,
                        'jump-shortcut',
                        _('Jump to the Session That Needs You'),
                        _('Press again for the next one'),
                    ),
                    shortcutRow(settings, 'back-shortcut', _('Go Back'), _('To where you were before the jumps')),
                    shortcutRow(
                        settings,
                        'menu-shortcut',
                        _('Open the Menu'),
                        _('There, a digit jumps, S marks as seen and Z snoozes'),
                    ),
                    shortcutRow(
                        settings,
                        'snooze-shortcut',
                        _('Snooze'),
                        _('The session that you are in, for 15 minutes'),
                    ),
                ),
                group(
                    _('On a Jump'),
                    toggle('zellij', 'zellij', _('Show the tab’s name, and switch to the pane')),
                    toggle('tmux', 'tmux', _('Show the window’s name, and switch to the pane')),
                    toggle('ptyxis-tabs', _('Background Tabs in Ptyxis'), _('A workaround that takes about a second')),
                ),
            ),
        );
        window.add(page(_('_Machines'), 'network-server-symbolic', new MachinesGroup().widget));
        window.add(page(_('_Set-Up'), 'emblem-system-symbolic', setupGroup()));
        window.set_default_size(800, 620);
    }
}

/**
 * @param {string} title
 * @param {string} icon
 * @param {Adw.PreferencesGroup[]} groups
 */
function page(title, icon, ...groups) {
    const widget = new Adw.PreferencesPage({title, icon_name: icon, use_underline: true});
    groups.forEach(child => widget.add(child));
    return widget;
}

/**
 * @param {string} title
 * @param {Gtk.Widget[]} rows
 */
function group(title, ...rows) {
    const widget = new Adw.PreferencesGroup({title});
    rows.forEach(row => widget.add(row));
    return widget;
}

/**
 * @param {Gio.Settings} settings
 * @param {string} key
 * @param {string} title
 */
function switchRow(settings, key, title, subtitle = '') {
    const row = new Adw.SwitchRow({title, subtitle});
    settings.bind(key, row, 'active', Gio.SettingsBindFlags.DEFAULT);
    return row;
}

/**
 * @param {Gio.Settings} settings
 * @param {string} key
 * @param {string} title
 * @param {string} subtitle
 */
function numberRow(settings, key, title, subtitle) {
    const range = settings.settings_schema.get_key(key).get_range().get_child_value(1).get_variant();
    const [lower, upper] = [0, 1].map(index => range.get_child_value(index).get_uint32());
    const row = new Adw.SpinRow({
        title,
        subtitle,
        adjustment: new Gtk.Adjustment({lower, upper, step_increment: 1, page_increment: 10}),
    });
    settings.bind(key, row, 'value', Gio.SettingsBindFlags.DEFAULT);
    return row;
}

/** @param {Gio.Settings} settings */
function positionRow(settings) {
    const row = new Adw.ComboRow({
        title: _('Position'),
        model: Gtk.StringList.new([_('Left'), _('Center'), _('Right')]),
        selected: POSITIONS.indexOf(settings.get_string('panel-position') ?? 'right'),
    });
    row.connect('notify::selected', () => settings.set_string('panel-position', POSITIONS[row.selected]));
    return row;
}

/** @param {Gio.Settings} settings */
function visibilityRow(settings) {
    const keys = [null, 'hide-when-empty', 'hide-unless-wanted'];
    const row = new Adw.ComboRow({
        title: _('Show'),
        model: Gtk.StringList.new([_('Always'), _('With Any Session'), _('Only When Needed')]),
        selected: keys.findLastIndex(key => key === null || settings.get_boolean(key)),
    });
    row.connect('notify::selected', () => {
        keys.forEach((key, index) => key && settings.set_boolean(key, index === row.selected));
    });
    return row;
}
