// A row that shows a shortcut, and the dialog that captures a new one.
import Adw from 'gi://Adw';
import Gdk from 'gi://Gdk';
import Gtk from 'gi://Gtk';

import {gettext as _} from 'resource:///org/gnome/Shell/Extensions/js/extensions/prefs.js';

/** @typedef {import('gi://Gio').default.Settings} Settings */

const SHORTCUTS = ['jump-shortcut', 'menu-shortcut'];

/**
 * @param {Settings} settings
 * @param {string} key
 * @param {string} title
 * @param {string} subtitle
 */
export function shortcutRow(settings, key, title, subtitle) {
    const row = new Adw.ActionRow({title, subtitle, activatable: true});
    const label = new Gtk.ShortcutLabel({disabled_text: _('Disabled'), valign: Gtk.Align.CENTER});
    const sync = () => label.set_accelerator(settings.get_strv(key)[0] ?? '');
    settings.connect(`changed::${key}`, sync);
    sync();
    row.add_suffix(label);
    row.connect('activated', () => capture(/** @type {Gtk.Window} */ (row.get_root()), settings, key));
    return row;
}

/**
 * @param {Gtk.Window} parent
 * @param {Settings} settings
 * @param {string} key
 */
function capture(parent, settings, key) {
    const status = new Adw.StatusPage({
        icon_name: 'preferences-desktop-keyboard-shortcuts-symbolic',
        title: _('Press the New Shortcut'),
        description: _('Esc cancels. Backspace disables the shortcut.'),
        css_classes: ['compact'],
    });
    const content = new Adw.ToolbarView({content: status});
    content.add_top_bar(new Adw.HeaderBar());
    const dialog = new Adw.Window({
        title: _('Set Shortcut'),
        content,
        transient_for: parent,
        modal: true,
        default_width: 420,
        default_height: 300,
    });

    const keys = new Gtk.EventControllerKey({propagation_phase: Gtk.PropagationPhase.CAPTURE});
    keys.connect('key-pressed', (_controller, pressed, keycode, state) => {
        if (/** @type {Gdk.KeyEvent} */ (keys.get_current_event()).is_modifier()) return Gdk.EVENT_STOP;
        const modifiers = state & Gtk.accelerator_get_default_mod_mask();
        // The key's own symbol, so that Shift+1 is not saved as "!".
        const [found, unshifted] = dialog.get_display().translate_key(keycode, 0, 0);
        const keyval = found ? unshifted : Gdk.keyval_to_lower(pressed);
        const accelerator = Gtk.accelerator_name(keyval, modifiers) ?? '';

        if (modifiers || ![Gdk.KEY_Escape, Gdk.KEY_BackSpace].includes(keyval)) {
            const objection = objectionTo(
                keyval,
                modifiers,
                accelerator,
                SHORTCUTS.filter(other => other !== key).flatMap(other => settings.get_strv(other)),
            );
            if (objection) {
                status.description = objection;
                return Gdk.EVENT_STOP;
            }
            settings.set_strv(key, [accelerator]);
        } else if (keyval === Gdk.KEY_BackSpace) {
            settings.set_strv(key, []);
        }
        dialog.close();
        return Gdk.EVENT_STOP;
    });
    dialog.add_controller(keys);
    dialog.present();
}

/**
 * @param {number} keyval
 * @param {number} modifiers
 * @param {string} accelerator
 * @param {string[]} taken
 */
function objectionTo(keyval, modifiers, accelerator, taken) {
    const isFunctionKey = keyval >= Gdk.KEY_F1 && keyval <= Gdk.KEY_F35;
    if (!Gtk.accelerator_valid(keyval, modifiers) || (!isFunctionKey && !(modifiers & ~Gdk.ModifierType.SHIFT_MASK)))
        return _('That would get in the way of typing. Add Super, Ctrl or Alt.');
    const spelled = taken
        .map(other => Gtk.accelerator_parse(other))
        .map(([, key, mask]) => Gtk.accelerator_name(key, mask ?? 0));
    return spelled.includes(accelerator) ? _('That is the other shortcut of this extension.') : '';
}
