// Why some keys cannot be a shortcut.
import Gdk from 'gi://Gdk';
import Gio from 'gi://Gio';
import Gtk from 'gi://Gtk';

import {gettext as _} from 'resource:///org/gnome/Shell/Extensions/js/extensions/prefs.js';

const MEDIA_KEYS = 'org.gnome.settings-daemon.plugins.media-keys';
const SYSTEM_SCHEMAS = [
    'org.gnome.desktop.wm.keybindings',
    'org.gnome.mutter.keybindings',
    'org.gnome.mutter.wayland.keybindings',
    'org.gnome.shell.keybindings',
    MEDIA_KEYS,
];

/**
 * @param {number} keyval
 * @param {number} modifiers
 * @param {Gio.Settings} settings - ours
 * @param {string} key - the shortcut that is being set
 * @returns {string} empty if there is none
 */
export function objectionTo(keyval, modifiers, settings, key) {
    const isFunctionKey = keyval >= Gdk.KEY_F1 && keyval <= Gdk.KEY_F35;
    const besidesShift = modifiers & ~Gdk.ModifierType.SHIFT_MASK;
    if (!Gtk.accelerator_valid(keyval, modifiers) || (!isFunctionKey && !besidesShift))
        return _('That would get in the way of typing. Add Super.');
    if (!isFunctionKey && besidesShift === Gdk.ModifierType.CONTROL_MASK)
        return _('Terminals and other programs need that one. Add Super.');

    const isSame = (/** @type {string} */ accelerator) => {
        const [, otherKeyval, otherModifiers] = Gtk.accelerator_parse(accelerator);
        return otherKeyval === keyval && otherModifiers === modifiers;
    };
    const system = SYSTEM_SCHEMAS.filter(id => Gio.SettingsSchemaSource.get_default()?.lookup(id, true)).map(
        id => new Gio.Settings({schema_id: id}),
    );
    const taken = [...shortcutsIn(settings, key), ...system.flatMap(each => shortcutsIn(each))];
    const clash = taken.find(({accelerators}) => accelerators.some(isSame));
    return clash ? _('That is already the shortcut for “%s”.').replace('%s', () => clash.name) : '';
}

/**
 * @param {Gio.Settings} settings
 * @param {string} [except]
 * @returns {{name: string, accelerators: string[]}[]}
 */
function shortcutsIn(settings, except) {
    const schema = settings.settings_schema;
    const keys = schema.list_keys().filter(key => key !== except && settings.get_value(key).get_type_string() === 'as');
    return keys.flatMap(key =>
        key === 'custom-keybindings'
            ? settings.get_strv(key).map(customShortcut)
            : [{name: schema.get_key(key).get_summary() ?? key, accelerators: settings.get_strv(key)}],
    );
}

/** @param {string} path */
function customShortcut(path) {
    const settings = new Gio.Settings({schema_id: `${MEDIA_KEYS}.custom-keybinding`, path});
    return {name: settings.get_string('name') ?? '', accelerators: [settings.get_string('binding') ?? '']};
}
